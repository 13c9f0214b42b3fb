package format

import "bytes"

var decimalNames = map[string]string{"comma": ",", "point": ".", "dot": "."}

// groupMarks may stand between thousands, unless one is the decimal mark.
var groupMarks = []string{".", ",", " ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"}

// plainDecimal rewrites a number that has that decimal mark, and perhaps groups of thousands.
// It returns nil if the groups are not of three digits, since the other mark then is the decimal one.
func plainDecimal(text []byte, mark byte) []byte {
	plain := make([]byte, 0, len(text))
	if rest, isMinus := bytes.CutPrefix(text, []byte("\u2212")); isMinus {
		plain, text = append(plain, '-'), rest
	} else if startsWith(text, '-') || startsWith(text, '+') {
		plain, text = append(plain, text[0]), text[1:]
	}
	lead := countDigits(text)
	mayGroup := 1 <= lead && lead <= 3 && text[0] != '0'
	plain, text = append(plain, text[:lead]...), text[lead:]
	for _, group := range groupMarks {
		if !mayGroup || group[0] == mark {
			continue
		}
		for bytes.HasPrefix(text, []byte(group)) && countDigits(text[len(group):]) == 3 {
			plain, text, mayGroup = append(plain, text[len(group):len(group)+3]...), text[len(group)+3:], false
		}
	}
	if startsWith(text, mark) {
		plain, text = append(plain, '.'), text[1:]
	}
	if bytes.ContainsAny(text, ".,") {
		return nil
	}
	return append(plain, text...)
}
