package report

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"overheard/classify"
	"overheard/detect"
	"overheard/ingest"
	"overheard/internal/paint"
)

// The parts of SARIF 2.1.0 that a report fills.
type (
	sarifLog[P Finding | ScanFinding] struct {
		Schema  string        `json:"$schema"`
		Version string        `json:"version"`
		Runs    []sarifRun[P] `json:"runs"`
	}
	// P is what a result's properties are.
	sarifRun[P Finding | ScanFinding] struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult[P]  `json:"results"`

		ruleOf map[string]int // by type
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifRule struct {
		ID          string    `json:"id"`
		Description sarifText `json:"shortDescription"`
		Help        sarifText `json:"help"`
		HelpURI     string    `json:"helpUri,omitempty"`
	}
	sarifResult[P Finding | ScanFinding] struct {
		RuleID       string             `json:"ruleId"`
		RuleIndex    int                `json:"ruleIndex"`
		Level        string             `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations"`
		Fingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions"`
		Properties   P                  `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Status        string `json:"status"`
		Justification string `json:"justification"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

var (
	// In a message, brackets make a link and braces a placeholder.
	sarifSyntax = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	notInRuleID = regexp.MustCompile(`[^a-z0-9]+`)
	sarifLevels = map[classify.Standing]string{classify.Counted: "error", classify.ToCheck: "warning"}
)

func sarifTextOf(text string) sarifText {
	return sarifText{sarifSyntax.Replace(paint.Printable(unquoted(text)))}
}

func newSARIFRun[P Finding | ScanFinding](reader Reader, unread []ingest.Unread, notes ...string) *sarifRun[P] {
	run, invocation := &sarifRun[P]{ruleOf: map[string]int{}}, sarifInvocation{Successful: true}
	for _, note := range notes {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifTextOf(note)})
	}
	for _, file := range unread {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifTextOf("Not read: " + file.Path + ": " + file.Reason)})
	}
	run.Tool.Driver.Name, run.Tool.Driver.Version, run.Invocations = "overheard", reader.Version, []sarifInvocation{invocation}
	return run
}

// add gives a result the rule for its type of credential, of which where says where it was seen.
func (run *sarifRun[P]) add(typeName, where string, result sarifResult[P]) {
	rules := &run.Tool.Driver.Rules
	index, known := run.ruleOf[typeName]
	if !known {
		id, revoke := cmp.Or(strings.Trim(notInRuleID.ReplaceAllString(strings.ToLower(typeName), "-"), "-"), "credential"), revokeOf(&classify.Finding{Type: typeName})
		if index = slices.IndexFunc(*rules, func(rule sarifRule) bool { return rule.ID == id }); index < 0 {
			index, *rules = len(*rules), append(*rules, sarifRule{id, sarifTextOf(typeName + " " + where), sarifTextOf(revoke.Step), revoke.Link})
		}
		run.ruleOf[typeName] = index
	}
	result.RuleID, result.RuleIndex = (*rules)[index].ID, index
	run.Results = append(run.Results, result)
}

func (run *sarifRun[P]) log() sarifLog[P] {
	return sarifLog[P]{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun[P]{*run}}
}

// sarif has a rule for each type of credential, and a result for each credential.
func (r *Report) sarif(reader Reader) sarifLog[Finding] {
	run := newSARIFRun[Finding](reader, r.Scanned.Unread, r.coverage(reader)...)
	for _, f := range r.findings {
		if f.Kind == detect.Credential {
			run.add(f.Type, "seen by a coding agent", r.sarifResult(f))
		}
	}
	return run.log()
}

func (r *Report) sarifResult(f *classify.Finding) sarifResult[Finding] {
	fate := "reached the model"
	if !f.ReachedModel {
		fate = "is in an agent's files, with no sign of being sent"
	}
	result := sarifResult[Finding]{
		Level: cmp.Or(sarifLevels[f.Standing()], "note"), Properties: findingOf(f),
		Message:      sarifTextOf(fmt.Sprintf("%s (%s) %s. It came through %s.", strings.TrimSpace(f.Type+" "+f.Label), f.Fingerprint, fate, strings.TrimSuffix(f.Via+": "+f.Origin, ": "))),
		Fingerprints: map[string]string{"overheard/v1": string(f.Fingerprint)},
	}
	if !f.Open() {
		result.Suppressions = []sarifSuppression{{"external", "accepted", statusOf(f)}}
	}
	// The file that leaked is the one to act on. Failing that, the transcript shows what happened.
	var location sarifLocation
	path := f.Origin
	if f.Routes[0].Role != ingest.FileContent || path == "" {
		path, location.Physical.Region.StartLine = r.trails.place(f)
	}
	if location.Physical.Artifact.URI = uriOf(path); path != "" {
		result.Locations = []sarifLocation{location}
	}
	return result
}

func uriOf(path string) string {
	address := url.URL{Path: filepath.ToSlash(path)}
	if drive.MatchString(path) || strings.HasPrefix(address.Path, "/") {
		address.Scheme, address.Path = "file", "/"+strings.TrimLeft(address.Path, "/")
	}
	return address.String()
}
