//go:build !linux && !darwin

package sandbox

import "errors"

// Check says that there is no sandbox.
func Check() error {
	return errors.New("there is no sandbox on this system, so nothing was run\nOn Windows, use WSL 2 with bubblewrap")
}

// Run runs nothing.
func (s *Sandbox) Run([]string) (status int, err error) { return 0, Check() }
