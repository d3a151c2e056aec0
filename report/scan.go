package report

import (
	"cmp"
	"fmt"
	"strings"

	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
	"overheard/internal/paint"
)

// A Scan has the credentials in a project's files.
type Scan struct {
	Schema   int           `json:"schema"`
	Findings []ScanFinding `json:"findings"`
	Scanned  ScannedFiles  `json:"scanned"`
}

// ScannedFiles says what a scan has read, and what it could not.
type ScannedFiles struct {
	Files  int             `json:"files"`
	Bytes  int64           `json:"bytes"`
	Unread []ingest.Unread `json:"unread"`
}

// A ScanFinding is a credential at one place.
type ScanFinding struct {
	File        string               `json:"file"`
	Line        int                  `json:"line"`
	Fingerprint classify.Fingerprint `json:"fingerprint"`
	Kind        detect.Kind          `json:"kind"`
	Tier        detect.Tier          `json:"tier"`
	Type        string               `json:"type"`
	Label       string               `json:"label"`
	// ReachedModel says that an audit has seen it do so.
	ReachedModel bool `json:"reached_model"`
}

// NewScan returns the document.
func NewScan(findings []ScanFinding, scanned ScannedFiles) *Scan {
	return &Scan{schema, findings, scanned}
}

func (s *Scan) print(p *page) {
	defer printUnread(p, &Scanned{Unread: s.Scanned.Unread})
	if len(s.Findings) == 0 {
		p.say(paint.Good, "", "No credential in "+count(s.Scanned.Files, "file[|s]."))
		return
	}
	rows, files, leaked := make([][]string, len(s.Findings)), map[string]bool{}, map[classify.Fingerprint]bool{}
	for i, f := range s.Findings {
		rows[i], files[f.File] = []string{fmt.Sprint(p.path(f.File), ":", f.Line), briefType.Replace(f.Type), string(f.Fingerprint), ""}, true
		if f.ReachedModel {
			rows[i][3], leaked[f.Fingerprint] = "reached a model", true
		}
	}
	p.say(paint.Alarm, "", fmt.Sprintf("%s in %s of %s.", count(len(rows), "hit[|s]"), number(len(files)), count(s.Scanned.Files, "file[|s]")))
	p.gap()
	p.table([]column{{title: "file", fixed: true}, {title: "type", fixed: true}, {title: "fingerprint", style: paint.Typed, fixed: true}, {style: paint.Alarm, fixed: true}}, rows)
	next := []string{"guard allow --dismiss FINGERPRINT", "if one is no secret", "guard allow PATH", "if a file has only samples"}
	if len(leaked) > 0 {
		next = append([]string{"list", count(len(leaked), "[has|have] leaked: what to rotate")}, next...)
	}
	p.hints(next...)
}

func (s *Scan) sarif(reader Reader) sarifLog[ScanFinding] {
	run := newSARIFRun[ScanFinding](reader, s.Scanned.Unread)
	for _, f := range s.Findings {
		text, level := fmt.Sprintf("%s (%s) is in this file.", strings.TrimSpace(f.Type+" "+f.Label), f.Fingerprint), ""
		if f.ReachedModel {
			text += " It has reached a model, and has to be rotated."
		} else if f.Tier == detect.Context {
			level = "warning"
		}
		var location sarifLocation
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = uriOf(f.File), f.Line
		run.add(f.Type, "in a file", sarifResult[ScanFinding]{
			Level: cmp.Or(level, "error"), Message: sarifTextOf(text), Locations: []sarifLocation{location},
			Fingerprints: map[string]string{"overheard/v1": string(f.Fingerprint)}, Properties: f,
		})
	}
	return run.log()
}
