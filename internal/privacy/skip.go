package privacy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// Equals returns the condition that a column has the value that a config spells so.
func Equals(f *format.Format, column, text string, masked bool) (Condition, error) {
	c := Condition{Column: column}
	at, err := comparedColumn(f, column)
	if err != nil {
		return c, err
	}
	switch kind := f.Columns[at].Type; {
	case f.Dash && text == "-":
		c.Null = true
		return c, nil
	case kind == schema.String:
	case !format.Fits(string(kind), text):
		return c, fmt.Errorf("%s is of type %s, so it never holds that value: correct it", column, kind)
	case kind == schema.Boolean:
		text = strings.ToLower(strings.TrimSpace(text))
	default:
		n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64) // It fits.
		text = strconv.FormatInt(n, 10)
	}
	if masked {
		c.SHA256 = digestOf([]byte(text))
	} else {
		c.Equals = text
	}
	return c, nil
}

// Matches returns the condition that a pattern matches somewhere in a column.
func Matches(f *format.Format, column, pattern string) (Condition, error) {
	c := Condition{Column: column, Matches: pattern}
	_, err := c.compile(f)
	return c, err
}

func findColumn(f *format.Format, name string) (int, error) {
	names := schema.NamesOf(f.Columns)
	if at := slices.Index(names, name); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("there is no column %q: use one of %s", name, strings.Join(names, ", "))
}

func comparedColumn(f *format.Format, name string) (int, error) {
	at, err := findColumn(f, name)
	if err == nil && !hasOneSpelling(f.Columns[at].Type) {
		return 0, fmt.Errorf("%s is of type %s: use a column of text, whole numbers or booleans", name, f.Columns[at].Type)
	}
	return at, err
}

func hasOneSpelling(t schema.Type) bool {
	return t == schema.String || t == schema.Int || t == schema.BigInt || t == schema.Boolean
}

// spell returns a value of such a type as text. room spares a number an allocation.
func spell(t schema.Type, v *format.Value, room []byte) []byte {
	switch t {
	case schema.String:
		return v.Text
	case schema.Boolean:
		return strconv.AppendBool(room[:0], v.Int != 0)
	default:
		return strconv.AppendInt(room[:0], v.Int, 10)
	}
}

// A test is a condition that is ready for rows.
type test struct {
	Condition
	at      int
	kind    schema.Type
	pattern *regexp.Regexp
	literal []byte // That every match starts with. Looking for it first spares most rows the pattern.
	digest  []byte
}

func (c Condition) compile(f *format.Format) (t test, err error) {
	t.Condition = c
	if t.at, err = comparedColumn(f, c.Column); err != nil {
		return t, err
	}
	t.kind = f.Columns[t.at].Type
	if c.Matches != "" {
		if t.pattern, err = regexp.Compile(c.Matches); err != nil {
			return t, fmt.Errorf("the pattern for %s does not compile (%w): write it in RE2's syntax", c.Column, err)
		}
		literal, _ := t.pattern.LiteralPrefix()
		t.literal = []byte(literal)
	}
	t.digest, err = hex.DecodeString(c.SHA256)
	return t, err
}

func (t *test) holds(row []format.Value, room []byte) bool {
	v := &row[t.at]
	if t.Null || v.Null {
		return t.Null && v.Null
	}
	switch text := spell(t.kind, v, room); {
	case t.pattern != nil:
		return bytes.Contains(text, t.literal) && t.pattern.Match(text)
	case t.SHA256 != "":
		digest := sha256.Sum256(text)
		return string(digest[:]) == string(t.digest)
	default:
		return string(text) == t.Equals
	}
}
