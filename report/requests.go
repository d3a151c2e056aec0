package report

import (
	"overheard/guard/logbook"
	"overheard/internal/paint"
)

// A RequestLog has the requests that sandboxed commands made.
type RequestLog struct {
	Schema   int               `json:"schema"`
	Requests []logbook.Request `json:"requests"`
}

// NewRequestLog returns the document.
func NewRequestLog(requests []logbook.Request) *RequestLog { return &RequestLog{schema, requests} }

func (l *RequestLog) print(p *page) {
	if len(l.Requests) == 0 {
		p.say(paint.Plain, "", "No run has made a request.")
	}
	for _, r := range l.Requests {
		if r.Allowed {
			p.line(p.paint(paint.Plain, minute(Time(r.Time))+" allowed "+r.String()))
		} else {
			p.line(p.paint(paint.Alarm, minute(Time(r.Time))+" blocked "+r.String()+": "+r.Reason))
		}
	}
}
