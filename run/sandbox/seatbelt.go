package sandbox

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Seatbelt returns the profile for macOS, in which a later rule outranks an earlier one.
func (s *Sandbox) Seatbelt(proxyPort int) string {
	var text strings.Builder
	rule := func(action, filter string, paths ...string) {
		for _, path := range paths {
			fmt.Fprintf(&text, "(%s (%s %s))\n", action, filter, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
		}
	}
	fmt.Fprintf(&text, `(version 1)
(allow default)
(deny network*)
(allow network-outbound (remote ip "localhost:%d"))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny mach-lookup (global-name "com.apple.coreservices.launchservicesd" "com.apple.nsurlsessiond" "com.apple.dnssd.service" "com.apple.pasteboard.1"))
(deny process-info* mach-priv-task-port signal)
(allow process-info* signal (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny file-ioctl (ioctl-command TIOCSTI))
(deny file-write*)
`, proxyPort)
	rule("allow network*", "subpath", s.Own)
	rule("allow file-write*", "subpath", append([]string{"/dev", "/private/tmp", "/private/var/folders", s.Own}, s.Writable...)...)
	rule("deny file-write*", "subpath", s.ReadOnly...)
	rule("deny file-write*", "regex", expressions(s.ReadOnlyLater)...)
	rule("deny file-read* file-write*", "subpath", s.Hidden...)
	rule("deny file-read* file-write*", "regex", expressions(s.HiddenLater)...)
	// No folder above a guarded path may be moved, which would take that out from under its rule.
	var above []string
	for _, path := range slices.Concat(s.ReadOnly, s.Hidden) {
		for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			above = append(above, folder)
		}
	}
	slices.Sort(above)
	rule("deny file-write-unlink", "literal", slices.Compact(above)...)
	return text.String()
}

var globSyntax = regexp.MustCompile(`\\.|\*\*/|\*+|\[[^\]]*\]|\{[^}]*\}|.`)

// expressions turns patterns into expressions that also cover all below a folder.
func expressions(patterns []string) (all []string) {
	for _, pattern := range patterns {
		all = append(all, "^"+expression(pattern)+"(/|$)")
	}
	return all
}

func expression(pattern string) string {
	return globSyntax.ReplaceAllStringFunc(pattern, func(part string) string {
		switch inner := part[min(1, len(part)-1) : len(part)-1]; {
		case part == "**/":
			return "(.*/)?"
		case part[0] == '*':
			return "[^/]*"
		case part == "?":
			return "[^/]"
		case part[0] == '[' && len(part) > 1:
			return strings.Replace(part, "[!", "[^", 1)
		case part[0] == '{' && len(part) > 1:
			return "(" + strings.ReplaceAll(expression(inner), ",", "|") + ")"
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
}
