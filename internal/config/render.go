package config

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/daybook/daybook/internal/source/format"
)

var (
	plainText = regexp.MustCompile(`^(?:s3://|\.{1,2}/|/|[A-Za-z])[A-Za-z0-9_./-]*$`)
	// Words that a YAML reader would take for something other than text.
	yamlWord = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// Render returns the file that `daybook init` writes. An empty engine or warehouse is the default one.
func Render(engine, warehouse string, datasets ...Dataset) []byte {
	var out bytes.Buffer
	out.WriteString("# daybook's config. Paths are relative to this file.\n")
	renderSetting(&out, "", "engine", quote(cmp.Or(engine, Local)), "local or athena")
	renderSetting(&out, "", "warehouse", quote(cmp.Or(warehouse, defaultWarehouse)),
		"where the tables go: a folder or s3://bucket/prefix")
	renderSetting(&out, "", "database", "daybook", "")
	out.WriteString("datasets:\n")
	for _, ds := range datasets {
		out.Write(renderDataset(ds))
	}
	return out.Bytes()
}

func renderSetting(out *bytes.Buffer, indent, key, value, comment string) {
	if value == "" {
		return
	}
	line := indent + key + ": " + value
	if comment != "" {
		line = fmt.Sprintf("%-30s # %s", line, comment)
	}
	out.WriteString(line + "\n")
}

// renderDataset returns an entry of datasets, indented by two spaces for each level.
func renderDataset(ds Dataset) []byte {
	var out bytes.Buffer
	setting := func(indent, key, value, comment string) { renderSetting(&out, indent, key, value, comment) }
	fmt.Fprintf(&out, "%-30s # also the table's name\n", "  "+cmp.Or(quote(ds.Name), `""`)+":")

	const in = "    "
	setting(in, "source", quote(ds.Source), "the raw logs: a folder or s3://bucket/prefix")
	setting(in, "source_profile", quote(ds.SourceProfile), "the AWS profile that reaches them")
	setting(in, "format", quote(ds.Format), "")
	setting(in, "envelope", quote(ds.Envelope), "one row for each log event; the format is that of its message")
	setting(in, "encoding", quote(ds.Encoding), "")
	setting(in, "pattern", quotePattern(ds.Pattern), "")
	setting(in, "separator", quote(ds.Separator), "")
	if ds.Header != nil {
		setting(in, "header", fmt.Sprint(*ds.Header), "whether each file starts with the names of its fields")
	}
	ds.Style.render(setting, in)
	setting(in, "layout", quote(ds.Layout), "how every key starts; remove it to find dates anywhere")
	setting(in, "include", quoteList(ds.Include), "nothing else in the source is looked at")
	setting(in, "exclude", quoteList(ds.Exclude), "")
	if ds.AllowUnparsed {
		setting(in, "allow_unparsed", "true", "")
	}
	setting(in, "transactional", fmt.Sprint(ds.Transactional), "true makes an Iceberg table")
	for _, other := range [][2]string{
		{"warehouse", ds.Warehouse}, {"region", ds.AWS.Region}, {"role_arn", ds.AWS.RoleARN}, {"kms_key", ds.AWS.KMSKey},
		{"workgroup", ds.AWS.Workgroup}, {"catalog", ds.AWS.Catalog}, {"catalog_id", ds.AWS.CatalogID},
		{"result_location", ds.AWS.ResultLocation},
	} {
		setting(in, other[0], quote(other[1]), "")
	}
	if pays := ds.AWS.RequesterPays; pays != nil {
		setting(in, "requester_pays", fmt.Sprint(*pays), "")
	}
	renderColumns(&out, in, ds.Columns)
	return out.Bytes()
}

// renderColumns writes the short form, a mapping, unless some column needs from.
func renderColumns(out *bytes.Buffer, indent string, columns Columns) {
	if len(columns) == 0 {
		return
	}
	out.WriteString(indent + "columns:\n")
	asList := slices.ContainsFunc(columns, func(c format.ColumnSpec) bool { return c.From != "" })
	for _, c := range columns {
		switch {
		case !asList:
			fmt.Fprintf(out, "%s  %s: %s\n", indent, quote(c.Name), quote(c.Type))
		case c.From == "":
			fmt.Fprintf(out, "%s  - {name: %s, type: %s}\n", indent, quote(c.Name), quote(c.Type))
		default:
			fmt.Fprintf(out, "%s  - {name: %s, type: %s, from: %s}\n", indent, quote(c.Name), quote(c.Type), quote(c.From))
		}
	}
}

func quoteList(list List) string {
	if len(list) == 0 {
		return ""
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = cmp.Or(quote(item), `""`)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// quotePattern prefers single quotes, in which a backslash is written once.
func quotePattern(pattern string) string {
	needsEscape := func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }
	if pattern == "" || !utf8.ValidString(pattern) || strings.ContainsFunc(pattern, needsEscape) {
		return quote(pattern)
	}
	return "'" + pattern + "'"
}

// quote spells text as a YAML scalar on one line. It leaves "" as it is.
func quote(text string) string {
	switch {
	case text == "" || (plainText.MatchString(text) && !yamlWord.MatchString(text)):
		return text
	case !utf8.ValidString(text):
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"`
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return `"` + out.String() + `"`
}
