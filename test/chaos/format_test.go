//go:build rig

package chaos

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
)

// A format spells records as one kind of log does.
type format struct {
	name     string
	settings []string
	columns  columns
	// line and torn are templates: of a record's id, key and note, and of the key of one that must not parse.
	line, torn string
	// An object is head, the records with separator between them, and tail.
	head, separator, tail string
	gzip                  bool
}

const tornLine = "torn %s"

var (
	s3access = format{
		name: "s3access", columns: logColumns("requestid", "key", "useragent"), torn: tornLine, separator: "\n", tail: "\n",
		line: `owner foo-bucket [01/Jan/2024:10:00:00 +0000] 192.0.2.3 - %s REST.GET.OBJECT %s "GET /%[2]s HTTP/1.1" ` +
			`200 - 113 113 7 6 "-" "%[3]s" -`,
	}
	ownColumns = []string{"columns: {id: string, item: string, note: string}"}

	formats = []format{
		s3access,
		{
			name: "alb", columns: logColumns("trace_id", "domain_name", "user_agent"), torn: tornLine, separator: "\n", tail: "\n", gzip: true,
			line: `https 2024-01-01T10:00:00.123456Z app/lb/1 192.0.2.1:5 10.0.0.1:80 0.001 0.002 0.000 200 200 34 366 ` +
				`"GET https://example.com:443/a HTTP/1.1" "%[3]s" AES TLSv1.2 arn:group "%[1]s" "%[2]s" "arn:cert"`,
		},
		{
			name: "cloudtrail", columns: logColumns("requestid", "eventname", "useragent"), gzip: true,
			head: `{"Records":[`, separator: ",", tail: "]}", torn: `{"torn":%q}`,
			line: `{"eventVersion":"1.08","eventTime":"2024-01-01T10:00:00Z","requestID":%q,"eventName":%q,"userAgent":%q}`,
		},
		{
			name: "csv", settings: ownColumns, columns: logColumns("id", "item", "note"),
			head: "id,item,note\n", line: "%s,%s,%s", torn: tornLine, separator: "\n", tail: "\n",
		},
		{
			name: "jsonl", settings: ownColumns, columns: logColumns("id", "item", "note"),
			line: `{"id":%q,"item":%q,"note":%q}`, torn: tornLine, separator: "\n", tail: "\n",
		},
	}
)

func logColumns(id, key, note string) columns {
	return columns{object: "source_object", id: id, key: key, note: note, unparsed: "unparsed_line"}
}

func (f format) spell(r record) string {
	if r.broken {
		return fmt.Sprintf(f.torn, r.key)
	}
	return fmt.Sprintf(f.line, r.sharedID, r.key, rawNote)
}

func (f format) content(records []record) []byte {
	var lines []string
	for _, r := range records {
		lines = append(lines, f.spell(r))
	}
	text := []byte(f.head + strings.Join(lines, f.separator) + f.tail)
	if !f.gzip {
		return text
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(text) // A buffer takes everything.
	_ = packer.Close()
	return packed.Bytes()
}
