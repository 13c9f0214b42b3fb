package format

import (
	"bytes"
	"slices"
	"time"
)

// A time in the Common Log Format, as in 06/Feb/2019:00:00:38 +0000. The pattern admits only the
// years and offsets that every engine stores and reads alike.
const (
	CLFTimeLayout  = "dd/MMM/yyyy:HH:mm:ss Z"
	CLFTimePattern = `[0-9]{2}/(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/(?:19|2[0-9])[0-9]{2}` +
		`:[0-9]{2}:[0-9]{2}:[0-9]{2} [+-](?:(?:0[0-9]|1[0-3])[0-5][0-9]|1400)`
	clfTimeBytes = len("06/Feb/2019:00:00:38 +0000")
)

var months = []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

// bracketedPattern is what may stand for a time between square brackets.
const bracketedPattern = `[^\[\] -][^\[\]]*`

// cutBracketedTime reads bracketedPattern in square brackets that a space follows.
func cutBracketedTime(s []byte, v *Value) (rest []byte, ok bool) {
	s = skipSpaces(s)
	end := bytes.IndexByte(s, ']')
	if end < 2 || s[0] != '[' || s[1] == ' ' || s[1] == '-' || !startsWith(s[end+1:], ' ') {
		return nil, false
	}
	v.Text = trimEndSpaces(s[1:end])
	v.setNumber(CommonLog.millis(v.Text))
	return s[end+1:], !v.Misfit || bytes.IndexByte(s[1:end], '[') < 0
}

func findCLFTime(line []byte) (time.Time, bool) {
	for ; len(line) >= clfTimeBytes; line = line[1:] {
		if t, ok := parseCLFTime(line[:clfTimeBytes]); ok {
			return t, true
		}
	}
	return time.Time{}, false
}

// parseCLFTime reads exactly clfTimeBytes bytes. time.Parse allocates, and is more lenient than SQL.
func parseCLFTime(s []byte) (time.Time, bool) {
	if s[2] != '/' || s[6] != '/' || s[11] != ':' || s[14] != ':' || s[17] != ':' || s[20] != ' ' {
		return time.Time{}, false
	}
	valid := s[21] == '+' || s[21] == '-'
	pair := func(at, limit int) int {
		tens, ones := s[at]-'0', s[at+1]-'0'
		n := int(tens)*10 + int(ones)
		valid = valid && tens <= 9 && ones <= 9 && n <= limit
		return n
	}
	day, year := pair(0, 31), pair(7, 29)*100+pair(9, 99)
	month := 1 + slices.IndexFunc(months, func(name string) bool { return name == string(s[3:6]) })
	t := time.Date(year, time.Month(month), day, pair(12, 23), pair(15, 59), pair(18, 59), 0, time.UTC)
	offset := time.Duration(pair(22, 14)*60+pair(24, 59)) * time.Minute
	// time.Date carries 31 February over into March, and then the day differs.
	if !valid || month == 0 || year < 1900 || t.Day() != day || offset > 14*time.Hour {
		return time.Time{}, false
	}
	if s[21] == '-' {
		offset = -offset
	}
	return t.Add(-offset), true
}
