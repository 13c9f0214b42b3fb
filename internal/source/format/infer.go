package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// maxInferredColumns stops keys that are data, such as user ids, from each becoming a column.
const maxInferredColumns = 200

// Inferred is the format that a sample suggests.
type Inferred struct {
	Spec
	Warnings  []string   // Sentences about what the user should check.
	Questions []Question // Spec is not to be used until they are answered.
}

// Infer completes the spec of a jsonl, csv, tsv or regex format from the text at the start of some objects,
// whose lines end in LF. It leaves any other spec as it is.
func Infer(spec Spec, samples [][]byte) Inferred {
	in := &inference{Inferred: Inferred{Spec: spec}, byName: map[string]*sampledField{}}
	switch spec.Name {
	case "jsonl":
		in.readJSON(samples)
	case "csv", "tsv":
		in.readTables(samples)
	case "regex":
		in.readGroups(samples)
	default:
		return in.Inferred
	}
	if in.overflowed {
		in.warn("The sample has more than %d fields. Only the first %[1]d became columns.", maxInferredColumns)
	}
	in.typeFields()
	in.nameColumns()
	in.Spec = in.WithCheckedEpochs()
	in.chooseTotals(samples)
	in.warnOfAllText()
	return in.Inferred
}

type inference struct {
	Inferred
	fields     []*sampledField // In the order in which they were met.
	byName     map[string]*sampledField
	overflowed bool

	// These are of a table.
	separator byte
	headed    int      // How many samples seem to have a header.
	labels    []string // Of the rows that may be totals.
}

// sampledField is the values of one key, header field or group, without the NULLs.
type sampledField struct {
	id, from       string // The name as the format matches it, and as first written.
	values         []string
	quoted, nested int    // How many are JSON strings, and JSON objects or arrays.
	kind           string // Its type, as a config names it.
}

func (in *inference) warn(text string, args ...any) {
	if sentence := fmt.Sprintf(text, args...); !slices.Contains(in.Warnings, sentence) {
		in.Warnings = append(in.Warnings, sentence)
	}
}

// field returns the field that id stands for, which is called from where it is first met.
func (in *inference) field(id, from string) *sampledField {
	f := in.byName[id]
	if f != nil {
		return f
	}
	f = &sampledField{id: id, from: from}
	if len(in.fields) == maxInferredColumns {
		in.overflowed = true
		return f
	}
	in.byName[id], in.fields = f, append(in.fields, f)
	return f
}

// nameColumns gives each field a column whose name is neither daybook's nor another's.
func (in *inference) nameColumns() {
	taken := map[string]bool{}
	for _, f := range in.fields {
		plain := NameOf(f.from)
		name := freeName(plain, func(name string) bool { return taken[name] || name != f.id && in.isSpelled(name) })
		taken[name] = true
		column := ColumnSpec{Name: name, Type: f.kind}
		if name != f.id {
			column.From = f.from
		}
		if name != plain {
			in.warn("The name %s is taken, so the field %q became the column %s.", plain, f.from, name)
		}
		in.Columns = append(in.Columns, column)
	}
}

// freeName returns the column name, or one like it that is neither reserved nor taken.
func freeName(base string, isTaken func(string) bool) string {
	if schema.IsReserved(base) || base == "daybook" { // A number after the latter would make it reserved.
		base = "log_" + base
	}
	name := base
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%.190s_%d", base, n)
	}
	return name
}

func (in *inference) isSpelled(name string) bool {
	return slices.ContainsFunc(in.fields, func(f *sampledField) bool { return f.id == name })
}

// A leading zero or plus, or a bare exponent as in 12e345, is more likely an id, a phone number or a hash.
var plainNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:(?:\.\d+)?[eE][-+]\d+|\.\d+(?:[eE]\d+)?)?$`)

// typeName returns the narrowest type that holds every value without loss. Integers get 64 bits, to leave room.
func (f *sampledField) typeName() string {
	all := func(test func(string) bool) bool { return every(f.values, test) }
	fit := func(typeName string) bool { return all(func(value string) bool { return Fits(typeName, value) }) }
	epochs := f.epochTypes()
	numbers := f.quoted == 0 && all(plainNumber.MatchString)
	switch {
	case len(f.values) == 0:
		return "string"
	case f.nested == len(f.values):
		return "json"
	case len(epochs) == 1:
		return epochs[0]
	case numbers && fit("bigint"):
		return "bigint"
	case numbers && all(survivesDouble) && fit("double"):
		return "double"
	case numbers:
		return "string"
	case f.quoted == 0 && fit("boolean"):
		return "boolean"
	case fit("date"):
		return "date"
	case fit("timestamp"):
		return "timestamp"
	}
	return "string"
}

// survivesDouble reports whether a double keeps a plain number's digits: 15 of an integer, 17 of a fraction.
func survivesDouble(number string) bool {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	return len(whole) <= 15 && len(strings.Trim(whole+fraction, "0")) <= 17
}

// readGroups leaves a pattern that does not compile for New to explain.
func (in *inference) readGroups(samples [][]byte) {
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return
	}
	names := pattern.SubexpNames()
	for _, name := range names {
		if name != "" {
			in.field(strings.ToLower(name), name)
		}
	}
	for _, sample := range samples {
		for line := range strings.SplitSeq(string(sample), "\n") {
			for i, value := range pattern.FindStringSubmatch(line) {
				if f := in.byName[strings.ToLower(names[i])]; f != nil && value != "" && value != "-" {
					f.values = append(f.values, value)
				}
			}
		}
	}
}
