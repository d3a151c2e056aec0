package report

import (
	"fmt"
	"slices"
	"strings"

	"overheard/classify"
	"overheard/internal/paint"
)

func (r *Report) print(p *page) {
	c := &r.Credentials
	toCheck := r.toCheck()
	tone, headline := r.headline()
	p.say(tone, "", headline)
	for _, line := range r.coverage(p.Reader) {
		p.say(paint.Plain, "", line)
	}
	if c.Counted+toCheck > 0 {
		p.heading(gatewayTitle)
		printShares(p, classify.Contacts, contactNames, c.ByGateway, c.Unreviewed.ByGateway)
		p.say(paint.Faint, indent, gatewayNote)
		p.heading(channelTitle)
		printShares(p, classify.Channels, channelNames, c.ByChannel, c.Unreviewed.ByChannel)
		r.printFirstToDo(p)
	}
	r.printTheRest(p)
	for _, s := range slices.Concat(r.Defences.sections(c.Counted), r.peopleSections(), []section{r.limits()}) {
		p.section(s)
	}
	printUnread(p, &r.Scanned)
	if r.Open() {
		next := []string{"list", "what to rotate, most urgent first", "show " + string(r.urgent[0].Fingerprint), "how it got in, and where to revoke it"}
		if toCheck > 0 {
			next = append(next, "triage", "check the unreviewed hits")
		}
		p.hints(append(next, "guard install", "keep the next ones from the model", "report --format html", "all of this as a page, to pass on")...)
	} else {
		p.hints("check", "ask whether a value that you know was ever seen",
			"list --all", "every finding, addresses included")
	}
}

func printShares[K comparable](p *page, keys []K, names map[K]string, counted, toCheck map[K]int) {
	const barSize, nameSize = 20, 27
	total := 0
	for _, key := range keys {
		total += counted[key]
	}
	var rows [][]string
	for _, key := range keys {
		share := float64(counted[key]) / float64(max(total, 1))
		filled := max(int(share*barSize+0.5), min(counted[key], 1))
		rows = append(rows, []string{
			fmt.Sprintf("%-*s", nameSize, names[key]), number(counted[key]), fmt.Sprintf("%3.0f%%", share*100),
			strings.Repeat("█", filled) + strings.Repeat("·", barSize-filled), number(toCheck[key]),
		})
	}
	p.table([]column{
		{fixed: true}, {title: "counted", right: true, style: paint.Bold, fixed: true}, {right: true, fixed: true}, {style: paint.Typed},
		{title: "to check", right: true, fixed: true},
	}, rows)
}

func (r *Report) printFirstToDo(p *page) {
	const shown = 5
	if !r.Open() || r.urgent[0].Standing() == classify.DiskOnly {
		return
	}
	first := r.urgent[0].Standing()
	var findings []Finding
	for _, f := range r.urgent[:min(len(r.urgent), shown)] {
		if f.Standing() == first {
			findings = append(findings, findingOf(f))
		}
	}
	if first == classify.Counted {
		p.heading("Rotate these first")
	} else {
		p.heading("Check these first")
	}
	printCredentials(p, findings)
}

func (r *Report) printTheRest(p *page) {
	e := &r.Emails
	p.section(section{Title: "On disk only", Notes: r.onDiskOnly()})
	p.heading("Email addresses")
	p.say(paint.Plain, indent, fmt.Sprintf("%s reached the model: %s external, %s.",
		count(e.Counted, "address[|es]"), number(e.ByClass[classify.External]), number(e.ByClass[classify.Colleague])+" of colleagues"))
	if e.Counted > 0 {
		p.say(paint.Plain, indent, e.contacts())
	}
	p.say(paint.Faint, indent, fmt.Sprintf("An upper bound, as no one checks them. Not counted: %s role, %s machine.",
		number(e.ByClass[classify.Role]), number(e.ByClass[classify.Machine])))

	if len(r.WorstCalls) > 0 {
		worst := r.WorstCalls[0]
		p.heading("Worst call")
		p.table([]column{{fixed: true}, {}, {paths: true}},
			[][]string{{count(worst.Credentials, "credential[|s]"), worst.Via, p.path(worst.Origin)}})
	}
}

func printUnread(p *page, s *Scanned) {
	if len(s.Unread) > 0 {
		p.heading("Not read")
	}
	for _, unread := range s.Unread {
		p.say(paint.Unsure, indent, p.path(unread.Path)+": "+unread.Reason)
	}
}

// NoSessions is what an audit prints for a person when it finds no file.
type NoSessions struct {
	Looked  []string
	Scanned Scanned
}

func (n *NoSessions) print(p *page) {
	p.say(paint.Bold, "", "No sessions found. overheard looked in:")
	for _, path := range n.Looked {
		p.say(paint.Plain, indent, path)
	}
	p.say(paint.Plain, "", "Web and cloud sessions leave no files here.")
	printUnread(p, &n.Scanned)
	p.hints("demo", "see a report, on generated sessions", "audit PATH", "audit transcripts that are kept elsewhere")
}
