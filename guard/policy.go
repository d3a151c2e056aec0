package guard

import (
	"fmt"
	"os"
	"sync"
	"time"

	"overheard/audit"
	"overheard/classify"
	"overheard/detect"
	"overheard/guard/shadow"
	"overheard/internal/config"
	"overheard/internal/secret"
	"overheard/internal/sqlite"
	"overheard/store"
)

// A policy is all that the user has said and the audits have found. It does not change.
type policy struct {
	config.Guard
	rules    *detect.Custom
	managers shadow.Managers
	allowed  Allowed
	ledger   *store.Ledger // nil for a guard that is alone
}

func (p *policy) fingerprint(value secret.Value, kind detect.Kind) classify.Fingerprint {
	if p.ledger == nil {
		return ""
	}
	return p.ledger.Fingerprint(value, kind)
}

// policies reads the files again when they change.
type policies struct {
	files      config.Files
	withLedger bool

	lock               sync.Mutex
	last               policy
	rulesPath          string
	stamp, ledgerStamp string
	ledgerDue          time.Time
}

func (p *policies) current() (*policy, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if stamp := stampOf(p.files.Settings, p.files.Allowed, p.rulesPath); stamp != p.stamp {
		if err := p.readSettings(); err != nil {
			return nil, err
		}
		p.stamp = stamp
	}
	if stamp := stampOf(p.files.Database, p.files.Database+sqlite.LogSuffix, p.files.Key); p.withLedger && stamp != p.ledgerStamp && time.Now().After(p.ledgerDue) {
		start := time.Now()
		ledger, err := store.ReadLedger(store.Paths{Database: p.files.Database, Key: p.files.Key})
		if err != nil {
			return nil, err
		}
		// A running audit changes the database all the time, and a large one must not be read for every call.
		const quick, rest = 50 * time.Millisecond, 20
		p.last.ledger, p.ledgerStamp, p.ledgerDue = ledger, stamp, time.Now().Add(rest*(time.Since(start)-quick))
	}
	return new(p.last), nil
}

func (p *policies) readSettings() error {
	home, _ := os.UserHomeDir() // only a path with ~ needs it
	settings, err := config.Load(p.files.Settings)
	if err != nil {
		return err
	}
	if p.last.Guard, p.last.managers = settings.Guard, shadow.With(settings.Guard.Shadow); settings.Rules != "" {
		p.rulesPath = settings.RulesPath(p.files, home)
	}
	if p.last.rules, err = audit.OwnRules(settings, p.files, home); err != nil {
		return err
	}
	p.last.allowed, err = ReadAllowed(p.files.Allowed)
	return err
}

// stampOf changes whenever one of some files does.
func stampOf(paths ...string) (stamp string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
		stamp += "/"
	}
	return stamp
}
