package scan

import (
	"errors"

	"overheard/classify"
	"overheard/internal/config"
	"overheard/report"
	"overheard/store"
)

// Report marks each hit that an audit has seen reach a model.
func (r *Result) Report(files config.Files) (*report.Scan, error) {
	findings := make([]report.ScanFinding, len(r.Hits))
	for i, h := range r.Hits {
		findings[i] = report.ScanFinding{File: h.Name, Line: h.Line, Fingerprint: h.Fingerprint, Kind: h.Kind, Tier: h.Tier, Type: h.Type, Label: h.Label}
	}
	document := report.NewScan(findings, report.ScannedFiles{Files: r.Files, Bytes: r.Bytes, Unread: r.Unread})
	if len(findings) == 0 {
		return document, nil
	}
	s, err := store.Open(store.Paths{Database: files.Database, Key: files.Key})
	if errors.Is(err, store.ErrNoAudit) {
		return document, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	view, err := s.View(store.Query{})
	if err != nil {
		return nil, err
	}
	defer view.Close()
	reached := map[classify.Fingerprint]bool{}
	for i, h := range r.Hits {
		if _, isKnown := reached[h.Fingerprint]; !isKnown {
			story, err := view.ByValue(h.Value)
			if err != nil {
				return nil, err
			}
			reached[h.Fingerprint] = story != nil && story.ReachedModel
		}
		findings[i].ReachedModel = reached[h.Fingerprint]
	}
	return document, nil
}
