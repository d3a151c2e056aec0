package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"overheard/classify"
	"overheard/detect"
	"overheard/internal/paint"
	"overheard/store"
)

// A Weekly tells what has changed since the last one of an earlier day.
type Weekly struct {
	Schema int    `json:"schema"`
	Day    string `json:"day"`
	// Since is the day of that one, and nil for the first.
	Since        *string   `json:"since"`
	New          []Finding `json:"new"`
	SeenAgain    []Finding `json:"seen_again"`
	NewAddresses int       `json:"new_addresses"`
	ToRotate     []Finding `json:"to_rotate"`
	ToCheck      int       `json:"to_check"`
	// Trend has the totals of the last reports, this one last.
	Trend   []store.Totals `json:"trend"`
	Scanned Scanned        `json:"scanned"`
	Scrub   *Scrub         `json:"scrub,omitempty"`
	Guard   *GuardEffect   `json:"guard,omitempty"`

	whole                                        *Report
	fresh, again, addresses, waiting, unreviewed []*classify.Finding
}

// NewWeekly sets a report against the earlier ones.
func NewWeekly(whole *Report, day string, history store.History) *Weekly {
	const trendSize = 8
	w := &Weekly{Schema: schema, Day: day, Scanned: whole.Scanned, whole: whole}
	for _, f := range whole.findings {
		before, known := history.Reported[f.Fingerprint]
		isNew := !known || f.ReachedModel && !before.ReachedModel
		switch {
		case f.Kind == detect.Email:
			if isNew && f.Standing() == classify.Counted {
				w.addresses = append(w.addresses, f)
			}
		case slices.Contains(classify.Dismissals, f.Verdict):
		case isNew:
			w.fresh = append(w.fresh, f)
		case f.LastSeen.After(before.LastSeen):
			w.again = append(w.again, f)
		}
		if f.ToRotate() {
			w.waiting = append(w.waiting, f)
		} else if f.Open() && f.Standing() == classify.ToCheck {
			w.unreviewed = append(w.unreviewed, f)
		}
	}
	w.New, w.SeenAgain, w.ToRotate = findingsOf(w.fresh), findingsOf(w.again), findingsOf(w.waiting)
	w.NewAddresses, w.ToCheck = len(w.addresses), len(w.unreviewed)
	earlier := history.Totals[max(len(history.Totals)-trendSize+1, 0):]
	if len(earlier) > 0 {
		w.Since = &earlier[len(earlier)-1].Day
	}
	w.Trend = append(slices.Clone(earlier), store.Totals{Day: day, New: len(w.fresh), Counted: whole.Credentials.Counted, ToRotate: len(w.waiting), ToCheck: w.ToCheck})
	return w
}

func findingsOf(findings []*classify.Finding) []Finding {
	all := make([]Finding, len(findings))
	for i, f := range findings {
		all[i] = findingOf(f)
	}
	return all
}

// News returns the findings that the report has as new or as seen again.
func (w *Weekly) News() []*classify.Finding { return slices.Concat(w.fresh, w.again, w.addresses) }

// Totals returns this report's.
func (w *Weekly) Totals() store.Totals { return w.Trend[len(w.Trend)-1] }

func (w *Weekly) isQuiet() bool { return len(w.fresh)+len(w.again)+len(w.addresses) == 0 }

func dayNamed(date string) string {
	t, _ := time.ParseInLocation(time.DateOnly, date, time.Local)
	return day(Time(t))
}

// Headline has counts and dates alone.
func (w *Weekly) Headline() string {
	since := "in this first report"
	if w.Since != nil {
		since = "since " + dayNamed(*w.Since)
	}
	if w.isQuiet() {
		return "Nothing new " + since + "."
	}
	standings := map[classify.Standing]int{}
	for _, f := range w.fresh {
		standings[f.Standing()]++
	}
	var text strings.Builder
	text.WriteString(count(standings[classify.Counted], "new credential[|s] reached the model ") + since)
	for _, more := range []struct {
		n      int
		phrase string
	}{
		{standings[classify.ToCheck], "more need[s|] checking"}, {standings[classify.DiskOnly], "[is|are] on disk only"},
		{len(w.again), "old [one was|ones were] seen again"}, {len(w.addresses), "new address[|es]"},
	} {
		if more.n > 0 {
			text.WriteString("; " + count(more.n, more.phrase))
		}
	}
	return text.String() + "."
}

// lead is two lines, which with the headline are all of a quiet week's report.
func (w *Weekly) lead(reader Reader) []string {
	waiting := "Nothing to rotate"
	if len(w.waiting) > 0 {
		var oldest time.Time
		for _, f := range w.waiting {
			oldest = earlier(oldest, f.FirstSeen)
		}
		waiting = fmt.Sprintf("%s still to rotate, the oldest for %s", number(len(w.waiting)), daysSince(oldest, w.whole.config.Now))
	}
	s, covered := &w.Scanned, "No session found"
	if s.Sessions > 0 {
		covered = count(s.Sessions, "session[|s] ") + period(s.From, s.To)
	}
	if s.Project != "" {
		covered += " in " + quoted(reader.path(s.Project))
	}
	if len(s.Unread) > 0 {
		covered += "; " + count(len(s.Unread), "path[|s] not read, [|such as ]") + quoted(reader.path(s.Unread[0].Path))
	}
	if s := w.Scrub; s != nil && len(s.Files)+len(s.Left) > 0 {
		if covered += "; scrubbed " + s.Summary(); len(s.Left) > 0 {
			covered += ", and left " + count(len(s.Left), "file[|s], which ") + quoted("scrub --dry-run") + " names"
		}
	}
	return []string{waiting + "; " + number(w.ToCheck) + " to review.", covered + "."}
}

func (w *Weekly) outline(reader Reader) outline {
	o := outline{Title: "overheard, " + dayNamed(w.Day), Tone: paint.Good, Headline: w.Headline(), Lead: w.lead(reader)}
	if len(w.fresh) > 0 {
		o.Tone = paint.Alarm
	} else if !w.isQuiet() || len(w.waiting)+w.ToCheck > 0 {
		o.Tone = paint.Unsure
	}
	if w.Guard != nil {
		o.Sections = []section{w.Guard.section()}
	}
	if w.isQuiet() {
		return o
	}
	status, now := heading{Title: "Status", Whole: true}, w.whole.config.Now
	waitingSince := func(f *classify.Finding) string { return daysSince(f.FirstSeen, now) }
	o.Sections = slices.Concat(
		listing("New since the last report", w.fresh, len(w.fresh), reader, status, statusOf),
		listing("Old values seen again", w.again, len(w.again), reader, status, statusOf),
		listing("Still to rotate", w.waiting, len(w.waiting), reader, numeric("Exposed for"), waitingSince),
		listing("Still to review", w.unreviewed, len(w.unreviewed), reader, numeric("Waiting for"), waitingSince),
		[]section{w.trend()}, o.Sections)
	if len(w.Scanned.Unread) > 0 {
		o.Sections = append(o.Sections, w.Scanned.section(reader))
	}
	return o
}

func (w *Weekly) trend() section {
	g, most := grid{Columns: []heading{{Title: "Report of", Whole: true}, numeric("New"), numeric("To rotate"), numeric("To review"), numeric("Counted in all")}}, 0
	for _, t := range w.Trend {
		most = max(most, t.New)
	}
	for _, t := range w.Trend {
		g.Rows = append(g.Rows, row{Cells: []string{t.Day, number(t.New), number(t.ToRotate), number(t.ToCheck), number(t.Counted)}, Bar: barOf(classify.Never, t.New, most)})
	}
	return section{Title: "Trend", Grids: []grid{g}, Wide: true}
}

// page is the outline with the whole report after it.
func (w *Weekly) page(reader Reader) outline {
	o, whole := w.outline(reader), w.whole.outline(reader)
	o.Figures = whole.Figures
	o.Sections = slices.Concat(o.Sections, []section{{Title: "In all: " + whole.Headline, Notes: whole.Lead, Wide: true}}, whole.Sections)
	return o
}

func (w *Weekly) print(p *page) {
	o := w.outline(p.Reader)
	p.say(o.Tone, "", o.Headline)
	for _, line := range o.Lead {
		p.line(p.paint(paint.Plain, unquoted(line)))
	}
	for _, s := range o.Sections {
		p.section(s)
	}
}
