package report

import (
	"cmp"
	"strings"
	"time"

	"overheard/classify"
	"overheard/detect"
	"overheard/guard/logbook"
	"overheard/guard/wire"
	"overheard/internal/paint"
)

// GuardStatus says where the guard is installed, and what it covers.
type GuardStatus struct {
	Schema  int           `json:"schema"`
	Since   Time          `json:"since"`
	Clients []GuardClient `json:"clients"`
	// SecretFiles are those in this folder that are known to hold secrets.
	SecretFiles []string `json:"secret_files"`
}

// A GuardClient is the status for one client.
type GuardClient struct {
	Client   wire.ClientName `json:"client"`
	Title    string          `json:"-"`
	Installs []GuardInstall  `json:"installs"`
	Covered  []string        `json:"covered"`
	Open     []string        `json:"open"`
}

// A GuardInstall is a file of settings that has the hooks.
type GuardInstall struct {
	Scope  string `json:"scope"`
	File   string `json:"file"`
	Shadow bool   `json:"shadow"`
	// Trusted is nil for a client that asks for no trust.
	Trusted *bool    `json:"trusted"`
	Faults  []string `json:"faults"`
}

// TrustHint tells how to make Codex run the hooks.
const TrustHint = "Codex skips a hook until you trust it, and says nothing. Start codex, and trust the guard's hooks when it asks, or under /hooks."

// NewGuardStatus returns the document.
func NewGuardStatus(since time.Time, clients []GuardClient, secretFiles []string) *GuardStatus {
	return &GuardStatus{schema, Time(since), clients, secretFiles}
}

func (s *GuardStatus) print(p *page) {
	for i, c := range s.Clients {
		if i > 0 {
			p.gap()
		}
		if len(c.Installs) == 0 {
			p.say(paint.Faint, "", c.Title+": not installed")
			continue
		}
		p.say(paint.Bold, "", c.Title)
		for _, at := range c.Installs {
			at.print(p)
		}
		for _, part := range []struct {
			title string
			items []string
		}{{"Covers", c.Covered}, {"No hook can stop", c.Open}} {
			p.say(paint.Faint, indent, part.title)
			for _, item := range part.items {
				p.say(paint.Plain, indent+indent, item)
			}
		}
	}
	if len(s.SecretFiles) > 0 {
		p.heading("Files here that hold secrets")
	}
	for _, path := range s.SecretFiles {
		p.say(paint.Plain, indent, p.path(path))
	}
}

func (at GuardInstall) print(p *page) {
	where := " for the " + at.Scope + ", in " + p.path(at.File)
	if at.Shadow {
		where += ", with shadowed commands"
	}
	switch {
	case len(at.Faults) > 0:
		p.say(paint.Alarm, indent, "NOT WORKING"+where+": "+strings.Join(at.Faults, "; "))
	case at.Trusted != nil && !*at.Trusted:
		p.say(paint.Alarm, indent, "OFF, as it is not trusted yet: installed"+where+". "+TrustHint)
	case at.Trusted != nil:
		p.say(paint.Good, indent, "On and trusted"+where)
	default:
		p.say(paint.Good, indent, "On"+where)
	}
}

// GuardLog is what the guard has done.
type GuardLog struct {
	Schema  int             `json:"schema"`
	Entries []logbook.Entry `json:"entries"`
}

// NewGuardLog returns the document.
func NewGuardLog(entries []logbook.Entry) *GuardLog { return &GuardLog{schema, entries} }

func (l *GuardLog) print(p *page) {
	if len(l.Entries) == 0 {
		p.say(paint.Plain, "", "The guard has redacted, blocked and resolved nothing.")
	}
	for _, e := range l.Entries {
		style := paint.Plain
		if e.Action == logbook.Leaked || e.Action == logbook.Failed {
			style = paint.Alarm
		}
		p.line(p.paint(style, strings.Join(strings.Fields(minute(Time(e.Time))+" "+string(e.Action)+" "+string(e.Client)+" "+e.Tool), " ")+strings.TrimSuffix(": "+e.Detail, ": ")))
		for _, value := range e.Values {
			p.line(indent + p.paint(paint.Faint, string(value.Fingerprint)+" "+value.Type))
		}
		if more := e.Count - len(e.Values); more > 0 {
			p.line(indent + p.paint(paint.Faint, "and "+number(more)+" more"))
		}
	}
}

// A GuardEffect has the counted credentials by when they first reached the model.
type GuardEffect struct {
	Since  Time        `json:"since"`
	Before GuardPeriod `json:"before"`
	After  GuardPeriod `json:"after"`
}

// A GuardPeriod is the time before or after the guard went in.
type GuardPeriod struct {
	Days      int                      `json:"days"`
	ByChannel map[classify.Channel]int `json:"by_channel"`
}

// SetGuard compares the time before the guard went in with the time since.
func (w *Weekly) SetGuard(since time.Time) {
	period := func(from, to time.Time) GuardPeriod {
		p := GuardPeriod{int(max(to.Sub(from), 0).Hours()/24 + 0.5), map[classify.Channel]int{}}
		for _, channel := range classify.Channels {
			p.ByChannel[channel] = 0
		}
		return p
	}
	w.Guard = &GuardEffect{Time(since), period(cmp.Or(time.Time(w.Scanned.From), since), since), period(since, w.whole.config.Now)}
	for _, f := range w.whole.findings {
		if f.Kind != detect.Credential || f.Standing() != classify.Counted {
			continue
		}
		if f.FirstSeen.Before(since) {
			w.Guard.Before.ByChannel[f.Channel]++
		} else {
			w.Guard.After.ByChannel[f.Channel]++
		}
	}
}

func (e *GuardEffect) section() section {
	g := grid{Columns: []heading{
		{Title: "Channel", Whole: true}, numeric("Before, in " + count(e.Before.Days, "day[|s]")), numeric("After, in " + count(e.After.Days, "day[|s]")),
	}}
	for _, channel := range classify.Channels {
		g.Rows = append(g.Rows, row{Cells: []string{string(channel), number(e.Before.ByChannel[channel]), number(e.After.ByChannel[channel])}})
	}
	return section{Title: "Leaks before and after the guard went in, on " + day(e.Since), Grids: []grid{g}, Wide: true}
}
