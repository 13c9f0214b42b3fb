package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/source/format"
)

// JSON is taken apart with patterns, not with the engine's functions, which print what they return afresh.
// So a record and a nested value stay as they were written, and a checksum cannot change with the engine's version.

const (
	jsonSpace  = `[ \t]*+`
	jsonString = `"(?:[^"\\]++|\\.)*+"`
	jsonKey    = jsonString + jsonSpace + `:` + jsonSpace
)

// jsonNested matches an object or an array, of which it only counts the brackets.
var jsonNested = strings.Repeat(`[\[{](?:[^"\[\]{}]++|`+jsonString+`|`, format.MaxJSONDepth) + `(?!)` + strings.Repeat(`)*+[\]}]`, format.MaxJSONDepth)

var jsonObject = `(?=\{)` + jsonNested

func jsonTokens(tokens ...string) string {
	return jsonSpace + strings.Join(tokens, jsonSpace) + jsonSpace
}

func jsonWrapper(j *format.JSON) string {
	if j.Wrapper == "" {
		return `(?!)`
	}
	return jsonTokens(`\{`, `"`+j.Wrapper+`"`, `:`, `\[`)
}

// jsonSeveral matches a line that holds its records in the wrapper, in an array, or one after another.
func jsonSeveral(j *format.JSON) string {
	items := `(?:` + jsonObject + jsonTokens(`,?`) + `)*+`
	several := jsonTokens(`\[`) + items + jsonTokens(`\]`) + `|(?=.*\}` + jsonSpace + `\{)(?:` + jsonTokens(jsonObject) + `){2,}`
	if j.Wrapper != "" {
		several = jsonWrapper(j) + items + jsonTokens(`\]`, `\}`) + `|(?!` + jsonWrapper(j) + `)(?:` + several + `)`
	}
	return `(?s)\A(?:` + several + `)\z`
}

// jsonRecords gives a row for each record of the lines. It fails on a document that is spread over lines.
func (a Athena) jsonRecords(j *format.JSON, lines string) string {
	spread := refusal{
		lineMatches(`(?s)\A(?:[\[{ \t]*+\z|` + jsonTokens(`\[`, `\{`) + `.*,[ \t]*\z|` + jsonWrapper(j) + `)`),
		"its JSON is spread over lines, cut short or nested too deep: write each document on one line, as jq -c does, or use the local engine",
	}
	inner := fmt.Sprintf(`regexp_replace("line", %s)`, String(`\A`+jsonWrapper(j)))
	return fmt.Sprintf(`SELECT "source_object", "record" AS "line"
FROM %s
CROSS JOIN UNNEST(CASE
  WHEN %s THEN regexp_extract_all(%s, %s)
  WHEN %s IS NULL THEN ARRAY["line"]
END) AS "records" ("record")`, subquery(lines, "lines"), lineMatches(jsonSeveral(j)), inner, String("(?s)"+jsonObject), a.failIf([]refusal{spread}))
}

// jsonReading names the members of each object that a field's path goes through.
type jsonReading struct {
	reading
	objects []string // Their paths, the record's "" first.
	exact   bool     // As format.Format.ExactKeys.
}

func readJSON(f *format.Format) reading {
	valid := fmt.Sprintf(`%s AND TRY(json_parse("line")) IS NOT NULL`, lineMatches(`(?s)\A`+jsonTokens(jsonObject)+`\z`))
	r := &jsonReading{exact: f.ExactKeys}
	r.open("", ifShort(f, fmt.Sprintf(`IF(%s, "line")`, valid)), 0)
	var raws, texts, known []string
	for i, field := range f.Fields {
		whole, path := field.Path()
		if r.exact {
			whole, path = field.Spelling()
		}
		value, parent := r.value(0, whole), 0
		for depth := 1; depth < len(path); depth++ {
			parent = r.open(strings.Join(path[:depth], "."), fmt.Sprintf(`regexp_extract(%s, '(?s)\A\{.*')`,
				r.value(parent, path[depth-1])), depth)
		}
		if len(path) > 1 {
			value = fmt.Sprintf("coalesce(%s, %s)", value, r.value(parent, path[len(path)-1]))
		}
		raw, name := Ident(fmt.Sprintf("raw_%d", i+1)), Ident(fmt.Sprintf("text_%d", i+1))
		text := fmt.Sprintf(`IF(starts_with(%s, '"'), json_extract_scalar(%[1]s, '$'), %[1]s)`, raw)
		if field.Part == format.Verbatim {
			text = raw
		}
		raws, texts = append(raws, fmt.Sprintf("NULLIF(%s, 'null') AS %s", value, raw)), append(texts, text+" AS "+name)
		r.texts, known = append(r.texts, name), append(known, String(whole))
	}
	r.steps = append(r.steps, raws, texts)
	if r.exact {
		// "loose" are the columns' keys that the record does not spell as the config does. Any case will do for those.
		r.steps = append(r.steps,
			[]string{fmt.Sprintf(`transform(array_except(%s, "names_0"), "name" -> lower("name")) AS "loose"`, arrayOf(known))},
			[]string{fmt.Sprintf(`zip_with("names_0", "keys_0", ("name", "key") -> `+
				`CASE WHEN contains("loose", "key") THEN '~' || "key" WHEN "name" IN (%s) THEN '=' || "name" END) AS "taken"`,
				strings.Join(known, ", "))})
	} else {
		r.steps = append(r.steps,
			[]string{fmt.Sprintf(`transform("keys_0", "key" -> IF("key" IN (%s), "key")) AS "taken"`, strings.Join(known, ", "))})
	}
	r.shaped = []string{fmt.Sprintf("cardinality(%s) = cardinality(array_distinct(%[1]s))", `filter("taken", "key" -> "key" IS NOT NULL)`)}
	r.extra = `'{' || NULLIF(array_join(zip_with("taken", "members_0", ("key", "member") -> IF("key" IS NULL, "member")), ','), '') || '}'`
	return r.reading
}

// open takes an object apart, once, and returns its number.
func (r *jsonReading) open(path, object string, depth int) int {
	if n := slices.Index(r.objects, path); n >= 0 && depth > 0 {
		return n
	}
	n := len(r.objects)
	r.objects = append(r.objects, path)
	if len(r.steps) <= 3*depth {
		r.steps = append(r.steps, nil, nil, nil)
	}
	member := `(?s)` + jsonKey + `(?:` + jsonString + `|` + jsonNested + `|[^,} \t]++)`
	for i, column := range []string{
		fmt.Sprintf(`regexp_extract_all(%s, %s) AS "members_%d"`, object, String(member), n),
		fmt.Sprintf(`transform("members_%d", "member" -> json_extract_scalar(regexp_extract("member", %s), '$')) AS "names_%[1]d"`,
			n, String(`\A`+jsonString)),
		fmt.Sprintf(`transform("names_%d", "name" -> lower("name")) AS "keys_%[1]d"`, n),
	} {
		r.steps[3*depth+i] = append(r.steps[3*depth+i], column)
	}
	return n
}

// value is a member's value as written, or NULL.
func (r *jsonReading) value(object int, key string) string {
	at := fmt.Sprintf(`NULLIF(array_position("keys_%d", %s), 0)`, object, String(strings.ToLower(key)))
	if r.exact {
		at = fmt.Sprintf(`coalesce(NULLIF(array_position("names_%d", %s), 0), %s)`, object, String(key), at)
	}
	return fmt.Sprintf(`regexp_replace(element_at("members_%d", %s), %s)`, object, at, String(`\A`+jsonKey))
}
