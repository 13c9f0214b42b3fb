package keys

import (
	"strings"
)

// namesStream is false for the optional folder, so that an account stays one stream when it joins an organization, and for a minute.
func (l *Layout) namesStream(p part) bool {
	return (p.kind == folder || p.kind == stem) && p.text != l.optional && p.text != "mm"
}

// StreamNames returns the placeholders whose values tell apart what delivers the logs.
func (l *Layout) StreamNames() (names []string) {
	if l.Automatic() {
		return nil
	}
	for _, p := range l.forms[0] {
		if l.namesStream(p) {
			names = append(names, p.partitionKey())
		}
	}
	return names
}

// Stream returns a key's values of StreamNames, joined by slashes, or "" if the key does not fit the layout.
func (l *Layout) Stream(key string) string {
	for _, form := range l.forms {
		m := matcher{template: form, text: key, starts: make([]int, len(form)+1)}
		if !m.fits(0, 0) {
			continue
		}
		var values []string
		for i, p := range form {
			if l.namesStream(p) {
				values = append(values, key[m.starts[i]:m.starts[i+1]])
			}
		}
		return strings.Join(values, "/")
	}
	return ""
}
