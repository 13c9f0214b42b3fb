package format

import "bytes"

// numberPattern is a whole number or a dash.
const numberPattern = `[0-9]+|-[0-9]*`

func startsWith(s []byte, c byte) bool { return len(s) > 0 && s[0] == c }

func skipSpaces(s []byte) []byte {
	for startsWith(s, ' ') {
		s = s[1:]
	}
	return s
}

func trimEndSpaces(s []byte) []byte {
	for len(s) > 0 && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	return s
}

func trimSpaces(s []byte) []byte { return trimEndSpaces(skipSpaces(s)) }

// cutWord skips spaces and returns the text up to the next one. The word is empty at the line's end.
func cutWord(s []byte) (word, rest []byte) {
	s = skipSpaces(s)
	if i := bytes.IndexByte(s, ' '); i >= 0 {
		return s[:i], s[i:]
	}
	return s, nil
}

// cutWords reads one word into each value. Those past the line's end are NULL.
func cutWords(s []byte, values []Value) (rest []byte) {
	for i := range values {
		var word []byte
		word, s = cutWord(s)
		if len(word) == 0 {
			values[i] = Value{Null: true}
		} else {
			values[i].setText(word)
		}
	}
	return s
}

// setText stores text, or NULL for a dash. Writing in place is much faster here than copying a Value.
func (v *Value) setText(text []byte) {
	v.Null, v.Misfit, v.Text, v.Int = false, false, text, 0
	if len(text) == 1 && text[0] == '-' {
		v.Null, v.Text = true, nil
	}
}

// set stores text, or NULL for nil.
func (v *Value) set(text []byte) { v.Null, v.Text, v.Int = text == nil, text, 0 }

// nextQuote returns the index of the first quote after index i, or -1.
func nextQuote(s []byte, i int) int {
	if n := bytes.IndexByte(s[i+1:], '"'); n >= 0 {
		return i + 1 + n
	}
	return -1
}

// lastQuoteBefore returns the index of the last quote, past the opening one, whose sequel passes the test, or -1.
func lastQuoteBefore(s []byte, test func(sequel []byte) bool) int {
	for i := bytes.LastIndexByte(s, '"'); i > 0; i = bytes.LastIndexByte(s[:i], '"') {
		if test(s[i+1:]) {
			return i
		}
	}
	return -1
}

// hasField reports whether s is spaces and then more.
func hasField(s []byte) bool { return startsWith(s, ' ') && len(skipSpaces(s)) > 0 }

func hasQuotedField(s []byte) bool { return startsWith(s, ' ') && startsWith(skipSpaces(s), '"') }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isNoCapitalOrDigit(c byte) bool { return (c < 'A' || c > 'Z') && (c < '0' || c > '9') }

// countDigits returns how many digits the text starts with.
func countDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// isNumber reports whether the word matches numberPattern.
func isNumber(word []byte) bool {
	for i, c := range word {
		if (c < '0' || c > '9') && (i > 0 || c != '-') {
			return false
		}
	}
	return len(word) > 0
}
