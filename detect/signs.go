package detect

import (
	"bytes"
	"slices"
	"sync"
)

// A sign is what one of the costly searches starts from. Whether a line has one depends on that line
// alone. What the search then makes of it depends on the lines around, so it is never remembered.
type sign int

const (
	signOperator sign = iota // after a secret's name
	signCue
	signRun
	signMark // of a URL's login, an address, a private key, a JWT or percent-encoding
	signCount
)

// A signGate has, for each sign, the tracks of which a line needs one to have it.
type signGate struct {
	gate
	needs [signCount]tracks
}

var loadSignGate = sync.OnceValue(func() *signGate {
	const anyCase, cueTracks = 0x20, 10
	g := new(signGate)
	var stems []shape
	for _, stem := range secretStems {
		stems = append(stems, spelling(stem, anyCase))
	}
	g.needs[signOperator] = g.add(stems...) | g.add(shape{":", "*"}) | g.add(shape{":", digits, digits, digits, digits})
	for _, ending := range secretEndings {
		g.needs[signOperator] |= g.add(spelling(ending, anyCase))
	}
	cues := make([]shape, 0, len(loadCues().sorted))
	for text := range loadCues().all() {
		cues = append(cues, spelling(text, anyCase))
	}
	for some := range slices.Chunk(cues, len(cues)/cueTracks+1) {
		g.needs[signCue] |= g.add(some...)
	}
	g.needs[signRun] = g.add(slices.Repeat(shape{runChars}, shortestToken))
	g.needs[signMark] = g.add(shape{"%", hexDigits, hexDigits}, spelling(jwtStart, 0), spelling(keyStart[4:7], 0))
	return g
})

func (s *Scanner) signsOf(line []byte) (signs uint64) {
	g := loadSignGate()
	reached := g.reached(line)
	if reached&g.needs[signOperator] != 0 && s.hasOperator(line) {
		signs |= 1 << signOperator
	}
	if reached&g.needs[signCue] != 0 && s.hasCue(line) {
		signs |= 1 << signCue
	}
	if reached&g.needs[signRun] != 0 && hasRun(line) {
		signs |= 1 << signRun
	}
	if reached&g.needs[signMark] != 0 || bytes.IndexByte(line, '@') >= 0 {
		signs |= 1 << signMark
	}
	return signs
}
