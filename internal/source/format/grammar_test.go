package format_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/loggen"
)

var (
	s3Regexp  = regexp.MustCompile(s3access.Grammar.Pattern)
	isCLFTime = regexp.MustCompile(`^` + format.CLFTimePattern + `$`)
)

// parseByGrammar follows the documentation of format.Grammar, with the standard library's parsers.
func parseByGrammar(line string) (record, bool) {
	grammar, match := s3access.Grammar, s3Regexp.FindStringSubmatch(line)
	if match == nil || len(line) > format.MaxParsedBytes {
		return nil, false
	}
	got, fits := record{}, true
	for i, groups := range grammar.Groups {
		column := s3access.TableColumns()[i]
		var text string
		for _, group := range groups {
			text += match[group]
		}
		if text == "" && i == grammar.Required-1 {
			return nil, false
		}
		if text == "" && i >= grammar.Required || text == "-" && column.Name != schema.ExtraFields {
			continue
		}
		if value, err := convert(text, column.Type); err == nil {
			got[column.Name] = value
		} else {
			fits = false
		}
	}
	return got, fits
}

func convert(text string, to schema.Type) (string, error) {
	switch to {
	case schema.Timestamp:
		if text = strings.TrimRight(text, " "); !isCLFTime.MatchString(text) {
			return "", strconv.ErrSyntax
		}
		t, err := time.Parse("02/Jan/2006:15:04:05 -0700", text)
		return t.UTC().Format(time.RFC3339), err
	case schema.Int, schema.BigInt:
		n, err := strconv.ParseInt(text, 10, map[schema.Type]int{schema.Int: 32, schema.BigInt: 64}[to])
		return strconv.FormatInt(n, 10), err
	default:
		return text, nil
	}
}

func checkAgainstGrammar(t *testing.T, line string) (parsed bool) {
	t.Helper()
	got, ok := parse(line)
	if want, wantOK := parseByGrammar(line); ok != wantOK || !maps.Equal(got, want) {
		t.Fatalf("%q\nParse:   %v %q\ngrammar: %v %q", line, ok, got, wantOK, want)
	}
	return ok
}

func TestParseAgreesWithTheGrammar(t *testing.T) {
	const total = 10_000
	g := loggen.New(1, "2024-01-01", total)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `"`, `-`, ` `, ` `, ` -`, ` "`, `" `, `x`, `1`, ` 1 - 2 3 4 5 `, ` v h - c - `, `" v h SigV4 c AuthHeader`, ` e TLSv1`}
	words := strings.Fields(`a a Bb Bb - A.B A.B REST.GET.OBJECT 1.2 .a a" 200`)
	afterKey := fullLine[:strings.IndexByte(fullLine, '"')]
	for name, next := range map[string]func() string{
		"edited lines": func() string { return strings.TrimSuffix(string(g.AppendOddLine(nil)), "\n") },
		"words for a requester": func() string {
			some := ""
			for range random.IntN(6) * random.IntN(3) {
				some += words[random.IntN(len(words))/(1+random.IntN(3))] + " "
			}
			return strings.Replace(fullLine, []string{"alice ", "alice ID REST.GET.OBJECT a/b "}[random.IntN(2)], some, 1)
		},
		"odd times and counters": func() string {
			line := fullLine
			for range random.IntN(3) {
				at := random.IntN(strings.Index(line, "v1"))
				line = line[:at] + []string{"x", "+", "-", " ", `"`, "[", "]", ""}[random.IntN(8)] + line[at+random.IntN(2):]
			}
			return line
		},
		"heaps of quotes and dashes": func() string {
			line := afterKey + []string{`"`, `- 1 - 2 3 4 5 `, `"u" 1 - 2 3 4 5 "`}[random.IntN(3)]
			for range random.IntN(20) {
				line += pieces[random.IntN(len(pieces))]
			}
			return line + []string{"", `" v`, `" v h - c - e -`}[random.IntN(3)]
		},
	} {
		t.Run(name, func(t *testing.T) {
			var parsed int
			for range total {
				if checkAgainstGrammar(t, next()) {
					parsed++
				}
			}
			if parsed < total/10 || parsed > total*9/10 {
				t.Errorf("%d of %d lines parse: too one-sided to prove much", parsed, total)
			}
		})
	}
}

func FuzzParseAgreesWithTheGrammar(f *testing.F) {
	f.Add(fullLine)
	f.Add(`o b [29/Feb/2024:23:59:59 -1400] i r d o k - - - - - - - - - -`)
	f.Add(`o b [01/Jan/1900:00:00:00 +0000] i r d o k """ 1 e -2 3 4 5 "" " "" v 1 2 3 4 5 6 7 8 9 x`)
	f.Fuzz(func(t *testing.T, line string) { checkAgainstGrammar(t, line) })
}

func BenchmarkParse(b *testing.B) {
	g := loggen.New(1, "2024-01-01", 1024)
	var sample [1024][]byte
	for i := range sample {
		sample[i] = bytes.TrimSpace(g.AppendLine(nil))
	}
	row := newRow()
	for i := 0; b.Loop(); i++ {
		s3access.Parse(sample[i%len(sample)], row)
	}
}
