package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// An Address is what a connection goes to.
type Address struct{ Host, Port string }

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// ParseAddress reads HOST or HOST:PORT, and spells it in one way.
func ParseAddress(text, usualPort string) (Address, error) {
	u, err := url.Parse("//" + text)
	if err != nil || u.Host != text {
		return Address{}, errAddress
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPort), 10, 16)
	if ip, notIP := netip.ParseAddr(host); notIP == nil {
		host = ip.Unmap().String()
	} else if !hostName.MatchString(host) {
		return Address{}, errAddress
	}
	if err != nil || port == 0 {
		return Address{}, errAddress
	}
	return Address{host, strconv.FormatUint(port, 10)}, nil
}

// UsualPort returns that of https, or of http.
func UsualPort(isSecure bool) string {
	if isSecure {
		return "443"
	}
	return "80"
}

var errAddress = errors.New("that is no host and port")

func (a Address) String() string { return net.JoinHostPort(a.Host, a.Port) }

// Short leaves out a port that a profile need not name.
func (a Address) Short() string {
	return strings.TrimSuffix(strings.TrimSuffix(a.String(), ":443"), ":80")
}

// IsLoopback reports whether the address names this machine.
func (a Address) IsLoopback() bool {
	ip, err := netip.ParseAddr(a.Host)
	return a.Host == "localhost" || err == nil && ip.IsLoopback()
}

// fits reports whether an address is a profile's host. One without a port has 443 and 80.
func (a Address) fits(host string) bool {
	domain, isWild := strings.CutPrefix(host, "*.")
	return slices.ContainsFunc([]string{"443", "80"}, func(port string) bool {
		wanted, _ := ParseAddress(domain, port) // Parse has checked it
		return wanted.Port == a.Port && (!isWild && wanted.Host == a.Host || isWild && strings.HasSuffix(a.Host, "."+wanted.Host))
	})
}

// IsOpen reports whether allow_hosts has an address.
func (p *Profile) IsOpen(a Address) bool { return slices.ContainsFunc(p.AllowHosts, a.fits) }

// NamesHost reports whether an address is spelt out, and does not only fit a *.
func (p *Profile) NamesHost(a Address) bool {
	return p.HasRules(a) || slices.ContainsFunc(p.AllowHosts, func(host string) bool { return host[0] != '*' && a.fits(host) })
}

// HasRules reports whether some secret may go to an address.
func (p *Profile) HasRules(a Address) bool {
	return slices.ContainsFunc(p.rules(), func(r Rule) bool { return a.fits(r.Host) })
}

// NamesLoopback reports whether this machine is among the profile's hosts.
func (p *Profile) NamesLoopback() bool {
	hosts := slices.Clone(p.AllowHosts)
	for _, rule := range p.rules() {
		hosts = append(hosts, rule.Host)
	}
	return slices.ContainsFunc(hosts, func(host string) bool {
		a, _ := ParseAddress(host, "80") // one with a * is not
		return a.IsLoopback()
	})
}

func (p *Profile) rules() (all []Rule) {
	for _, s := range p.Secrets {
		all = append(all, s.Allow...)
	}
	return all
}

// A Request is what the rules look at.
type Request struct {
	Method string
	To     Address
	Secure bool
	// Path is escaped, as it was sent.
	Path string
	// Secrets are those whose placeholders it has.
	Secrets []string
}

// A Decision says what becomes of a request.
type Decision struct {
	Allowed bool
	Reason  string
	// Path is the one to send on.
	Path string
	// NeedsRule says that a rule is all that it lacks.
	NeedsRule bool
}

// Decide allows a request only if every secret in it may go there.
func (p *Profile) Decide(r Request) Decision {
	normal, isPlain := Normalise(r.Path)
	isOpen := p.IsOpen(r.To)
	switch {
	case len(r.Secrets) == 0 && isOpen:
		return Decision{Allowed: true, Reason: r.To.Short() + " is in allow_hosts", Path: r.Path}
	case !isPlain:
		return Decision{Reason: "its path could be read in more than one way"}
	case len(r.Secrets) > 0 && !r.Secure && !r.To.IsLoopback():
		return Decision{Reason: "a credential is sent without TLS only to this machine"}
	case len(r.Secrets) == 0:
		if slices.ContainsFunc(p.rules(), func(rule Rule) bool { return rule.allows(r, normal) }) {
			return Decision{Allowed: true, Reason: "a secret's rule has it, and it needs no credential", Path: normal}
		}
		return Decision{Reason: r.To.Short() + " is not in allow_hosts, and no rule has this request", Path: normal, NeedsRule: true}
	}
	var reasons []string
	for _, name := range r.Secrets {
		rules := p.Secrets[name].Allow
		at := slices.IndexFunc(rules, func(rule Rule) bool { return rule.allows(r, normal) })
		if at < 0 {
			return Decision{Reason: "no rule for " + name + " has " + lacking(rules, r), Path: normal, NeedsRule: true}
		}
		reasons = append(reasons, fmt.Sprintf("rule %d for %s has it", at+1, name))
	}
	return Decision{Allowed: true, Reason: strings.Join(reasons, ", and "), Path: normal}
}

// lacking names the first part of a request that no rule has.
func lacking(rules []Rule, r Request) string {
	if rules = slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return !r.To.fits(rule.Host) }); len(rules) == 0 {
		return "this host and port"
	} else if !slices.ContainsFunc(rules, func(rule Rule) bool { return rule.hasMethod(r.Method) }) {
		return "this method on this host"
	}
	return "this path with this method"
}

func (rule Rule) hasMethod(method string) bool {
	return len(rule.Methods) == 0 || slices.ContainsFunc(rule.Methods, func(m string) bool { return strings.ToUpper(m) == method })
}

// allows wants a path to fit whether or not the server takes an encoded slash for a slash.
func (rule Rule) allows(r Request, normal string) bool {
	decoded, _ := url.PathUnescape(normal) // Normalise has done so
	return r.To.fits(rule.Host) && rule.hasMethod(r.Method) && rule.hasPath(decoded) && rule.hasPath(Undivided(normal))
}

// Undivided decodes a path, all but its encoded slashes.
func Undivided(escaped string) string {
	path, _ := url.PathUnescape(encodedSlash.ReplaceAllString(escaped, "%252F")) // it has been parsed
	return path
}

// hasPath lets a * that ends a word at the end of a pattern, as in issues*, take in all below too.
func (rule Rule) hasPath(name string) bool {
	return len(rule.Paths) == 0 || slices.ContainsFunc(rule.Paths, func(pattern string) bool {
		stem, isOpenEnded := strings.CutSuffix(pattern, "*")
		isOpenEnded = isOpenEnded && !strings.ContainsAny(stem[len(stem)-1:], `/*\`)
		return doublestar.MatchUnvalidated(pattern, name) || isOpenEnded && doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

var (
	encodedDot   = regexp.MustCompile(`%2[eE]`)
	encodedSlash = regexp.MustCompile(`%2[fF]`)
	// doubtful matches, in a decoded path, what some server would take for a step up, a separator or the path's end.
	doubtful = regexp.MustCompile(`/\.\.?[ .]*([/;]|$)|//|[\\\x00-\x1f\x7f?#]|(?i)%(2e|2f|5c|25|00|u[0-9a-f]{4})|[．／＼‥]`)
)

// Normalise resolves the steps in an escaped path, and reports whether every server would then read it alike.
func Normalise(escaped string) (normal string, isPlain bool) {
	escaped = encodedDot.ReplaceAllString(cmp.Or(escaped, "/"), ".")
	if normal = path.Clean(escaped); strings.HasSuffix(escaped, "/") && normal != "/" {
		normal += "/"
	}
	decoded, err := url.PathUnescape(normal)
	return normal, err == nil && normal[0] == '/' && utf8.ValidString(decoded) && !doubtful.MatchString(decoded)
}
