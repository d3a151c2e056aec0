package config

import (
	"cmp"
	"errors"
	"time"
)

// Guard is the guard's part of the settings. Each zero has a default.
type Guard struct {
	// Emails has addresses redacted too.
	Emails        bool      `toml:"emails"`
	OnFailure     OnFailure `toml:"on_failure"`
	Keep          Span      `toml:"keep"`
	UsesPerMinute uint      `toml:"uses_per_minute"`
	IdleExit      Span      `toml:"idle_exit"`
	// Shadow has, for more secrets managers, the subcommands that print values. With none, all do.
	Shadow map[string][]string `toml:"shadow"`
}

// Life is how long a value is kept after it was last seen or used.
func (g Guard) Life() time.Duration { return cmp.Or(g.Keep.Duration, 7*24*time.Hour) }

// Cap is how many calls with placeholders a session may make in a minute.
func (g Guard) Cap() int { return int(cmp.Or(g.UsesPerMinute, 100)) }

// Idle is how long the resident process waits for a hook.
func (g Guard) Idle() time.Duration { return cmp.Or(g.IdleExit.Duration, 30*time.Minute) }

// OnFailure says what becomes of a call that the guard cannot check.
type OnFailure uint8

// The choices.
const (
	Block OnFailure = iota
	Allow
)

// MarshalText implements [encoding.TextMarshaler].
func (o OnFailure) MarshalText() ([]byte, error) { return []byte([]string{"block", "allow"}[o]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (o *OnFailure) UnmarshalText(text []byte) error {
	choice, ok := map[string]OnFailure{"block": Block, "allow": Allow}[string(text)]
	if *o = choice; !ok {
		return errors.New("no such choice")
	}
	return nil
}

// A Span is written as in "90m" or "24h".
type Span struct{ time.Duration }

// MarshalText implements [encoding.TextMarshaler].
func (s Span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Span) UnmarshalText(text []byte) (err error) {
	if s.Duration, err = time.ParseDuration(string(text)); s.Duration < 0 {
		return errors.New("no span of time")
	}
	return err
}
