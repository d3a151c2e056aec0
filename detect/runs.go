package detect

import "bytes"

// shortestToken is the length of the shortest run that may be a token or encoded text.
const shortestToken = 10

const runChars = alnums + "_-.+~"

var runChar = classOf(runChars)

// findRuns appends the runs in parts of a text that could be a token, part of one, or the start of encoded text.
func findRuns(text []byte, runs []span, parts ...span) []span {
	for _, part := range parts {
		for run, ok := nextRun(text[:part.end], part.start); ok; run, ok = nextRun(text[:part.end], run.end+1) {
			if isDeepInData(text, run.start) {
				run.end = skip(text, run.end, base64Digit)
			} else {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

func hasRun(line []byte) bool {
	_, ok := nextRun(line, 0)
	return ok
}

func nextRun(text []byte, start int) (span, bool) {
	for start = runStart(text, start); start < len(text); start = runStart(text, start) {
		end := skip(text, start+shortestToken, runChar)
		if run := text[start:end]; isUUID(run) {
			if isJoined(text, span{start, end}) {
				return span{start, end}, true
			}
		} else if (mayBeRandom(run) || hasProviderPrefix(run)) && !isCalledName(text, span{start, end}) {
			return span{start, end}, true
		}
		start = end
	}
	return span{}, false
}

// runStart returns where the next run begins that is long enough, or else the text's end.
// It has no branch for a word's end, as no processor can foresee those.
func runStart(text []byte, from int) int {
	in, length := runChar, 0
	for at := from; at < len(text); at++ {
		if length++; !in[text[at]] {
			length = 0
		}
		if length == shortestToken {
			return at + 1 - shortestToken
		}
	}
	return len(text)
}

var calledChar = classOf(lowers + uppers + ".")

// isCalledName recognises a function's name that looks random by chance, such as fmt.Fprintf.
func isCalledName(text []byte, run span) bool {
	const longest = 16
	return byteAt(text, run.end) == '(' && run.end-run.start <= longest && skip(text, run.start, calledChar) == run.end
}

// isJoined reports whether an identifier may be part of a secret: a webhook's URL may end in one, and a key may be two.
func isJoined(text []byte, run span) bool {
	return byteAt(text, run.start-1) == '/' || byteAt(text, run.end) == ':'
}

// hasProviderPrefix gives away a short token that looks like words by chance.
func hasProviderPrefix(run []byte) bool {
	const shortestPrefixed = 22
	mark := skip(run, 0, alnum)
	return len(run) >= shortestPrefixed && mark < shortestToken && loadCatalog().prefixes[string(run[:mark+1])]
}

var base64Digit = classOf(alnums + "+/")

// isDeepInData reports whether a position is well inside base64, such as an
// image's, in one line or in several. What looks like a token there is chance.
func isDeepInData(text []byte, at int) bool {
	const deep = 256
	before := text[max(at-deep, 0):at]
	start := skipBack(before, len(before), base64Digit)
	if start == 0 {
		return len(before) == deep
	}
	above := bytes.TrimRight(before[:start], " \t")
	if !bytes.HasSuffix(above, []byte("\n")) {
		return false
	}
	above = bytes.TrimRight(above, "\r\n")
	width := len(above) - skipBack(above, len(above), base64Digit)
	own := len(before) - start + skip(text[at:min(len(text), at+deep)], 0, base64Digit)
	return own == width && isWrapWidth(width) && mayBeRandom(above[len(above)-width:])
}

// isWrapWidth reports whether base64, openssl, ssh-keygen or xxd -p write lines so long.
func isWrapWidth(width int) bool { return width == 76 || width == 64 || width == 70 || width == 60 }
