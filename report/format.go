package report

import (
	"fmt"
	"io"

	"overheard/ingest"
)

// A Format is a way to write a document.
type Format string

// The formats. Every document has the first two.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	HTML     Format = "html"
	SARIF    Format = "sarif"
)

// HasFindings reports whether the format needs [Facts.Findings].
func (f Format) HasFindings() bool { return f == CSV || f.HasTrails() }

// HasTrails reports whether the format needs [Facts.Trails].
func (f Format) HasTrails() bool { return f == HTML || f == SARIF }

// A Document is something that a command prints.
type Document interface {
	// print draws the document for a terminal. As JSON, it is its exported fields.
	print(p *page)
}

// A Reader describes who reads a document, and on what.
type Reader struct {
	Width  int
	Colour bool
	Home   string // shown as ~
	Titles map[ingest.AgentName]string
	// NoHints leaves out the commands to run next, for a report whose data is not kept.
	NoHints bool
	Demo    bool   // the sessions are generated
	Version string // overheard's
}

// Write writes a document.
func Write(w io.Writer, format Format, document Document, reader Reader) error {
	switch format {
	case Table:
		return writeText(w, document, reader)
	case JSON:
		return writeJSON(w, document)
	default:
	}
	switch d := document.(type) {
	case *List:
		if format == CSV {
			return writeCSV(w, d.listed)
		}
	case *Scan:
		if format == SARIF {
			return writeJSON(w, d.sarif(reader))
		}
	case *Weekly:
		if format == Markdown {
			return writeMarkdown(w, d.outline(reader))
		}
		if format == HTML {
			return writeHTML(w, d.page(reader), d.whole, reader)
		}
	case *Report:
		switch format {
		case CSV:
			return writeCSV(w, d.findings)
		case Markdown:
			return writeMarkdown(w, d.outline(reader))
		case HTML:
			return writeHTML(w, d.outline(reader), d, reader)
		default:
			return writeJSON(w, d.sarif(reader))
		}
	}
	return fmt.Errorf("this cannot be written as %s", format)
}
