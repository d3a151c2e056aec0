package audit

import (
	"cmp"
	"errors"
	"fmt"

	"overheard/detect"
	"overheard/internal/config"
)

// OwnRules reads the rules that the settings name, or returns nil if they name none.
func OwnRules(settings config.Settings, files config.Files, home string) (*detect.Custom, error) {
	if settings.Rules == "" {
		return nil, nil
	}
	path := settings.RulesPath(files, home)
	text, err := config.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("the rules that %s names: %s: %s", files.Settings, path, cmp.Or(errors.Unwrap(err), err).Error())
	}
	rules, err := detect.ParseCustom(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rules, nil
}
