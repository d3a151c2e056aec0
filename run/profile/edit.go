package profile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"overheard/guard/project"
)

var hostList = regexp.MustCompile(`(?m)^[ \t]*allow_hosts[ \t]*=[ \t]*\[`)

// WithHost returns the profile with one more open host. The rest of its text stays as it is.
func (p *Profile) WithHost(a Address) (*Profile, error) {
	if at := hostList.FindStringIndex(p.Text); at != nil {
		return p.edited(p.Text[:at[1]] + fmt.Sprintf("%q, ", a.Short()) + p.Text[at[1]:])
	}
	return p.edited(p.lines(fmt.Sprintf("allow_hosts = [%q]\n", a.Short())) + p.Text)
}

// WithRule returns the profile with a rule for just one request. Its path is [Undivided], and masked stands in it for any name.
func (p *Profile) WithRule(name, method string, a Address, path, masked string) (*Profile, error) {
	var patterns []string
	for _, reading := range slices.Compact([]string{path, strings.ReplaceAll(path, "%2F", "/")}) {
		segments := strings.Split(project.Literal(reading), "/")
		for i := range segments {
			if strings.Contains(segments[i], masked) {
				segments[i] = "*"
			}
		}
		patterns = append(patterns, strconv.Quote(strings.Join(segments, "/")))
	}
	return p.edited(p.Text + p.lines(fmt.Sprintf("\n[[secrets.%s.allow]]\nhost = %q\nmethods = [%q]\npaths = [%s]\n", name, a.Short(), method, strings.Join(patterns, ", "))))
}

func (p *Profile) lines(text string) string {
	if strings.Contains(p.Text, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func (p *Profile) edited(text string) (*Profile, error) {
	edited, err := Parse(p.Path, p.Root, text)
	if err != nil {
		return nil, errors.New("the rule does not fit into the profile as it is written, so add it by hand")
	}
	return edited, nil
}
