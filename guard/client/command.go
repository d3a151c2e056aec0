package client

import (
	"overheard/guard/shell"
	"overheard/guard/wire"
	"overheard/internal/config"
)

// Fallback returns the shell command for when the hook program is missing or has crashed. A client would take that for
// no objection, so it exits with 2, which blocks. With no program to read the settings, it looks for the one line in them.
func Fallback(resident wire.Resident, program string) (string, error) {
	message := wire.Failed + wire.HookProgram + " is missing or has crashed, so this is blocked. " +
		"To repair it, install overheard and run: overheard guard install. To remove it: overheard guard uninstall, or delete its hooks from the client's settings."
	settings := `"${OVERHEARD_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/overheard}/config.toml"`
	if program != wire.HookProgram { // a team's command holds no path of this machine
		files, err := config.Installed(resident.Home)
		if err != nil {
			return "", err
		}
		settings = shell.Quote(files.Settings)
	}
	return `grep -Eqs '^[^#]*on_failure *= *.allow' ` + settings + ` || { echo ` + shell.Quote(message) + ` >&2; exit 2; }`, nil
}

// Command returns the shell command of a hook.
func (c *Client) Command(hook Hook, resident wire.Resident, program string) (string, error) {
	command := shell.Quote(append(resident.Words(program), string(c.Name), string(hook.Event))...)
	if !hook.Gates {
		return command + " || exit 1", nil // 2 would keep the turn from ending
	}
	fallback, err := Fallback(resident, program)
	return command + " || " + fallback, err
}
