//go:build !linux

package sandbox

import "errors"

// Inside is needed on Linux alone.
func Inside([]string) (status int, err error) { return 0, errors.ErrUnsupported }
