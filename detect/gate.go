package detect

// A gate tells in one pass which of some short patterns a text may have. It follows them all at
// once, each on a track of a few bits in one word. It steps by pairs of bytes, which are telling
// enough that several patterns can share a track.
type gate struct {
	// steps has, for each pair, those that it can take. The rows are padded, or they would crowd the same few lines of a cache.
	steps  [256][256 + 8]tracks
	firsts tracks // the first step of each track
	next   tracks // and of the next to be added
}

// tracks has a bit for each step. A track is known by its last.
type tracks uint64

// A shape has the bytes that may stand at each of two or more places in a row.
type shape []string

// spelling returns the shape of a text, in which each byte may also differ by the bits of fold.
func spelling(text string, fold byte) (s shape) {
	for _, c := range []byte(text) {
		s = append(s, string([]byte{c | fold, c &^ fold}))
	}
	return s
}

// add makes one track for shapes of one length.
func (g *gate) add(shapes ...shape) (last tracks) {
	first := max(g.next, 1)
	for _, s := range shapes {
		for step := range len(s) - 1 {
			last = first << step
			for _, a := range []byte(s[step]) {
				for _, b := range []byte(s[step+1]) {
					g.steps[a][b] |= last
				}
			}
		}
	}
	if first == 1<<63 || last == 0 {
		panic("the gate is full") // the shapes are fixed at build time
	}
	g.firsts, g.next = g.firsts|first, last<<1
	return last
}

// reached returns the steps that something in a text has got to.
func (g *gate) reached(text []byte) (reached tracks) {
	if len(text) == 0 {
		return 0
	}
	firsts, row, now := g.firsts, &g.steps[text[0]], tracks(0)
	for _, c := range text[1:] {
		now, row = (now+now|firsts)&row[c], &g.steps[c]
		reached |= now
	}
	return reached
}
