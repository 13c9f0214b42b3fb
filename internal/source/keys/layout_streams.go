package keys

import (
	"path"
	"regexp"
)

// balancerFile matches the name that AWS gives a load balancer's log. The id after the balancer's name
// is left out, so that one which is made anew stays the same stream.
var balancerFile = regexp.MustCompile(`^\d{12}_elasticloadbalancing_[a-z0-9-]+_(?:(?:app|net)\.)?([^._]+)[._]`)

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

// StreamValues returns a key's values of StreamNames, and whether the key fits the layout.
func (l *Layout) StreamValues(key string) (values []string, fits bool) {
	for _, form := range l.forms {
		m := matcher{template: form, text: key, starts: make([]int, len(form)+1)}
		if !m.fits(0, 0) {
			continue
		}
		for i, p := range form {
			if l.namesStream(p) {
				values = append(values, key[m.starts[i]:m.starts[i+1]])
			}
		}
		return values, true
	}
	return nil, l.Automatic()
}

// LoadBalancer returns the name of the load balancer that wrote the key, or "".
func LoadBalancer(key string) string {
	if found := balancerFile.FindStringSubmatch(path.Base(key)); found != nil {
		return found[1]
	}
	return ""
}
