package format_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// styledRows returns an object's rows, with ! for a value that does not fit, and how many lines were skipped.
func styledRows(t *testing.T, spec format.Spec, text string) (string, int64) {
	t.Helper()
	f := mustFormat(t, spec)
	var rows []string
	skipped, err := f.Scan(strings.NewReader(text), func(r format.Record) error {
		row, cells := make([]format.Value, len(f.Columns)+1), []string{}
		f.ParseRecord(r, row)
		for i, column := range f.Columns {
			cell := string(row[i].Text)
			switch v := row[i]; {
			case v.Misfit:
				cell = "!"
			case v.Null || column.Type == schema.String:
			case column.Type == schema.Timestamp:
				cell = time.UnixMilli(v.Int).Add(time.Duration(v.Nanos)).UTC().Format("2006-01-02 15:04:05.999999999")
			case column.Type == schema.Date:
				cell = time.Unix(v.Int*86400, 0).UTC().Format(time.DateOnly)
			case column.Type == schema.Double:
				cell = fmt.Sprint(math.Float64frombits(uint64(v.Int)))
			default:
				cell = fmt.Sprint(v.Int)
			}
			cells = append(cells, cell)
		}
		rows = append(rows, strings.Join(cells, "|"))
		return nil
	})
	require.NoError(t, err)
	return strings.Join(rows, "; "), skipped
}

func oneColumn(kind string, style format.Style) format.Spec {
	return format.Spec{Name: "tsv", NoHeader: true, Columns: []format.ColumnSpec{{Name: "v", Type: kind}}, Style: style}.WithCheckedEpochs()
}

func TestAnEpochFitsOnlyItsOwnUnit(t *testing.T) {
	const epochs = "0\n1714644000\n1714644000123\n1714644000123456\n1714644000123456789\n"
	for kind, want := range map[string]string{
		"timestamp_seconds": "!; 2024-05-02 10:00:00; !; !; !",
		"timestamp_millis":  "!; !; 2024-05-02 10:00:00.123; !; !",
		"timestamp_micros":  "!; !; !; 2024-05-02 10:00:00.123456; !",
		"timestamp_nanos":   "!; !; !; !; 2024-05-02 10:00:00.123456789",
	} {
		got, _ := styledRows(t, oneColumn(kind, format.Style{}), epochs)
		require.Equal(t, want, got, kind)
	}
}

func TestInferPicksTheUnitOfAnEpoch(t *testing.T) {
	in := format.Infer(format.Spec{Name: "jsonl"}, [][]byte{[]byte(
		`{"ts":1714644000.5,"at":1714644000123456,"timeUnixNano":"1714644000123456789","time_ns":1500000000,"time":1714644000}` + "\n" +
			`{"time":1714644000123}` + "\n")})
	require.Equal(t, "ts:timestamp_seconds at:timestamp_micros timeunixnano:timestamp_nanos time_ns:bigint time:bigint", describeInferred(in))
	require.Contains(t, strings.Join(in.Warnings, ""), "several units")
}

func TestValuesInAStyle(t *testing.T) {
	dayFirst, berlin := format.Style{TimeFormat: "%d/%m/%Y"}, format.Style{TimeZone: "europe/berlin"}
	for _, c := range []struct {
		kind  string
		style format.Style
		want  map[string]string
	}{
		{"date", dayFirst, map[string]string{"1/2/2024": "2024-02-01", "2024-02-03": "2024-02-03", "30/02/2024": "!", "02/13/2024": "!", "1/2/2024 10:00": "!"}},
		{"timestamp", dayFirst, map[string]string{
			"1/2/2024": "2024-02-01 00:00:00", "1/2/2024 12:05 am": "2024-02-01 00:05:00", "1/2/2024, 12:05:06\u202fPM": "2024-02-01 12:05:06",
			"1/2/2024 13:05 PM": "!", "1/2/2024 24:00": "!", "01/02/2024 9:05:06,1234567 +01:00": "2024-02-01 08:05:06.1234567",
		}},
		{"timestamp", format.Style{TimeFormat: "%y%m%d%H%M"}, map[string]string{"6901020304": "1969-01-02 03:04:00", "6801020304": "2068-01-02 03:04:00", "24010203": "!"}},
		{"date", format.Style{TimeFormat: "%a, %d %B %Y %T"}, map[string]string{"Fri, 2 February 2024": "2024-02-02", "Fri, 2 Febx 2024": "!"}},
		{"date", format.Style{TimeFormat: "%Y-%d-%m"}, map[string]string{"2024-01-02": "2024-02-01", "2024-01-13": "!"}},
		{"timestamp", berlin, map[string]string{
			"2024-03-31 01:59:59.999999": "2024-03-31 00:59:59.999999", "2024-03-31 02:00:00": "!", "2024-03-31 02:59:59": "!", "2024-03-31 03:00:00": "2024-03-31 01:00:00",
			"2024-10-27 01:59:59": "2024-10-26 23:59:59", "2024-10-27 02:00:00": "!", "2024-10-27 02:59:59": "!", "2024-10-27 03:00:00": "2024-10-27 02:00:00",
			"2024-10-27 02:30:00+02:00": "2024-10-27 00:30:00", "2024-07-01T10:00Z": "2024-07-01 10:00:00", "2090-07-01 10:00": "2090-07-01 08:00:00",
		}},
		{"timestamp", format.Style{TimeZone: "Australia/Lord_Howe"}, map[string]string{"2024-04-07 01:45": "!", "2024-04-07 02:00": "2024-04-06 15:30:00"}},
		{"timestamp", format.Style{TimeZone: "Pacific/Apia"}, map[string]string{"2011-12-30 12:00": "!", "2011-12-31 00:00": "2011-12-30 10:00:00"}},
		{"timestamp", format.Style{TimeZone: "-03:30"}, map[string]string{"2024-01-01 10:00": "2024-01-01 13:30:00"}},
		{"double", format.Style{Decimal: ","}, map[string]string{
			"1.234,5": "1234.5", "\u22121\u00a0234,5": "-1234.5", "1,234": "1.234", "1,5e2": "150", "1.5": "!", "0.123": "!", "1234.567": "!", "1.234 567": "!", "1,234.5": "!", "-": "!",
		}},
		{"bigint", format.Style{Decimal: "point", NullValues: []string{"N/A"}}, map[string]string{"1,234,567": "1234567", "1'234": "1234", "1,23": "!", "1,2345": "!", " n/a": ""}},
		{"string", format.Style{Decimal: ",", NullValues: []string{"NA"}}, map[string]string{"NA": "NA", "1,5": "1,5"}},
	} {
		for text, want := range c.want {
			got, _ := styledRows(t, oneColumn(c.kind, c.style), text)
			require.Equal(t, want, got, "%s under %+v", text, c.style)
		}
	}
}

func TestTheHostsZonesPlayNoPart(t *testing.T) {
	// The header of a zone file, and a zone that is always UTC.
	always := "TZif" + strings.Repeat("\x00", 35) + "\x01\x00\x00\x00\x04" + "\x00\x00\x00\x00\x00\x00UTC\x00"
	_, err := time.LoadLocationFromTZData("Japan", []byte(always))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Japan"), []byte(always), 0o644))
	t.Setenv("ZONEINFO", dir)
	got, _ := styledRows(t, oneColumn("timestamp", format.Style{TimeZone: "Japan"}), "2024-01-01 09:00")
	require.Equal(t, "2024-01-01 00:00:00", got)
}

func TestAZoneMovesNoObjectToAnotherDay(t *testing.T) {
	f := mustFormat(t, oneColumn("timestamp", format.Style{TimeFormat: "%d.%m.%Y", TimeZone: "Asia/Tokyo"}))
	found, _ := f.FindTime(format.Record{Text: []byte("02.01.2024 03:00")})
	require.Equal(t, "2024-01-02", found.Format(time.DateOnly))
}

func TestAWrongStyleIsNamed(t *testing.T) {
	for want, style := range map[string]format.Style{
		"as strftime does": {TimeFormat: "dd/MM/yyyy"}, `has "%j"`: {TimeFormat: "%Y %j"}, `has "%"`: {TimeFormat: "%F%"},
		"both %I and %p": {TimeFormat: "%F %I:%M"}, "leave none out": {TimeFormat: "%F %M"}, "once each": {TimeFormat: "%F %H:%m"},
		`"Local" is no zone`: {TimeZone: "Local"}, "1.234,5": {Decimal: ";"}, "write 1 or 2": {HeaderRows: 3},
		"empty label": {TotalRows: []string{" "}}, "files with a header": {HeaderRows: 2},
	} {
		_, err := format.New(oneColumn("date", style))
		require.ErrorContains(t, err, want)
	}
	_, err := format.New(format.Spec{Name: "alb", Style: format.Style{TimeZone: "CET"}})
	require.ErrorContains(t, err, "time_zone is not for format alb")
}

func TestOnlyATotalIsSkippedAsOne(t *testing.T) {
	spec := format.Spec{
		Name: "csv", Columns: []format.ColumnSpec{{Name: "who"}, {Name: "n"}},
		Style: format.Style{TotalRows: []string{"total"}, Decimal: ","},
	}
	const head, body = "who;city;n\n", "a;x;1,25\nb;y;1.000\n"
	for rows, want := range map[string]int64{
		body + "TOTAL;;1.001,25":                                  1,
		body + "Total;;1001,3":                                    1, // Rounded.
		body + "Total;;1001,25\nc;z;2\nTotal;;2\nTotal;;1003,25":  3,
		body + head + "c;z;2\nd;z;2\nTotal;;4":                    2,
		"1;x;2\n2;y;3\nTotal;;5":                                  1,
		body + "Total;;1001,26":                                   0,
		body + "Total;Paris;1001,25":                              0,
		body + "Total;;":                                          0,
		body + "Totally;;1001,25":                                 0,
		"Total;;0":                                                0,
		"Shell;;10\nBP;London;20\nTotal;;30":                      0, // It is like the others.
		"a;x;1e308\nb;y;1e308\nc;z;-1e308\nd;z;-1e308\nTotal;;17": 0,
	} {
		_, skipped := styledRows(t, spec, head+rows)
		require.Equal(t, want, skipped, rows)
	}
}

func TestATableIsReadAsItWasSaved(t *testing.T) {
	for _, c := range []struct {
		name, text, columns, rows string
		skipped                   int64
	}{
		{"day first", "on;n\n31.01.2024;1.234,5\n1.2.2024;2\n", "on:date n:double", "2024-01-31|1234.5; 2024-02-01|2", 0},
		{"another column settles the order", "a,b\n1/2/2024,1/13/2024\n", "a:date b:date", "2024-01-02|2024-01-13", 0},
		{"no header", "31/01/2024;1,5\n", "separator=; headless column_1:date column_2:double", "2024-01-31|1.5", 0},
		{"thousands", "a,b\n\"1,234.5\",\"1,200\"\n", "a:double b:bigint", "1234.5|1200", 0},
		{"no numbers", "ip;v;phone;n\n192.168.100.200;1.2.10;0123 456;1,5\n", "ip:string v:string phone:string n:double", "192.168.100.200|1.2.10|0123 456|1.5", 0},
		{"n/a", "land,n\nNA,N/A\nDE,2\nFR,#DIV/0!\n", "land:string n:bigint", "NA|; DE|2; FR|", 0},
		{"spaces", "a, b, n\nx, \"y, z\", 1\nv, w , 2\n", "a:string b:string n:bigint", "x|y, z|1; v|w|2", 0},
		{"joined", "n,a\n1,x\n\ufeffn,a\n2,y\n", "n:bigint a:string", "1|x; 2|y", 1},
		{"joined, with titles", "Report,\nn,a\n1,x\n\ufeffReport,\nn,a\n2,y\n", "n:bigint a:string", "1|x; 2|y", 3},
		{"joined, with no header", "1,x\n\ufeff2,y\n", "headless column_1:bigint column_2:string", "1|x; 2|y", 0},
		{"units", "a,mass,n\n,kg,-\nx,1,2\n", "a:string mass:bigint n:bigint", "x|1|2", 1},
		{"no units", "a,mass\nbob,kg\nx,1\n", "a:string mass:string", "bob|kg; x|1", 0},
		{"one unit among words", "level,dose\nhigh,L\n1,38\n2,40\n", "level:bigint dose:bigint", "!|!; 1|38; 2|40", 0},
		{"an unnamed field", "name,,score\nalice,x,absent\nbob,y,3\n", "name:string score:string", "alice|absent; bob|3", 0},
		{"words in doubt", "a,m,n\nbob,sick,away\nx,1,2\n", "a:string m:bigint n:bigint", "bob|!|!; x|1|2", 0},
		{"groups", "Who,,Sales,\nid,name,q1,q2\n1,x,2,3\n", "id:bigint name:string q1:bigint q2:bigint", "1|x|2|3", 0},
		{"groups of the same names", "Report\nid,name,2023,,2024,\n,,in,out,in,out\n1,x,2,3,4,5\n",
			"id:bigint name:string column_2023_in:bigint<2023 in column_2023_out:bigint<2023 out column_2024_in:bigint<2024 in column_2024_out:bigint<2024 out",
			"1|x|2|3|4|5", 1},
		{"total", "on,n\n2024-01-01,1\n2024-01-02,2\nSumme,3\n", "on:date n:bigint", "2024-01-01|1; 2024-01-02|2", 1},
		{"a total in doubt", "firm,n\nBP,1\nEni,2\nTotal,3\n", "firm:string n:bigint", "BP|1; Eni|2; Total|3", 0},
		{"scripts", "Größe,Город,金额,कम,काम\n1,x,2,3,4\n", "grosse:bigint<Größe gorod:string<Город jin_e:bigint<金额 km:bigint<कम kaam:bigint<काम", "1|x|2|3|4", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := format.Infer(format.Spec{Name: "csv"}, [][]byte{[]byte(c.text)})
			require.Empty(t, in.Questions)
			require.Equal(t, c.columns, describeInferred(in))
			rows, skipped := styledRows(t, in.Spec, c.text)
			require.Equal(t, c.rows, rows)
			require.Equal(t, c.skipped, skipped)
		})
	}
}

func TestAHeaderOfOneRowLosesNoRecordToTheSettingForTwo(t *testing.T) {
	spec := format.Spec{Name: "csv", Columns: []format.ColumnSpec{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Style: format.Style{HeaderRows: 2}}
	rows, _ := styledRows(t, spec, "a,b,c\nx,,\n1,2,3\n")
	require.Equal(t, "x||; 1|2|3", rows)
	require.ErrorContains(t, mustFormat(t, spec).Records(strings.NewReader("1,2,3\na,b,c\n"), nil), "may be a record")
}

func TestInferAsksWhatItCannotTell(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n01/02/2024,x\n":           "time_format",
		"a,b\n01.02.2024 10:00,x\n":     "time_format time_zone",
		"a,b\n13/02/24,x\n":             "time_format",
		"a,b\n13/02/2024 10:00,x\n":     "time_zone",
		"a,b\n13/02/2024 10:00Z,x\n":    "",
		"a,b\n2024-02-01 10:00,1.234\n": "",
		"a,b\n12.500,x\n950,y\n":        "decimal",
		"a\tb\n1.234\tx\n":              "decimal",
		"a\tb\n0.234\tx\n950\ty\n":      "",
		"a;b\n1.234;x\n":                "decimal",
		"a,b\n\"1,234\",x\n":            "decimal",
		"a;b\n1,5;2.5\n":                "decimal",
		"a,b\n\"1,5\",2.500\n":          "decimal",
	} {
		var asked []string
		var style format.Style
		for _, q := range format.Infer(format.Spec{Name: "csv"}, [][]byte{[]byte(text)}).Questions {
			asked = append(asked, q.Setting)
			style.Answer(q, q.Choices[0].Value)
		}
		require.Equal(t, want, strings.Join(asked, " "), text)
		require.Empty(t, format.Infer(format.Spec{Name: "csv", Style: style}, [][]byte{[]byte(text)}).Questions, text)
	}
}

func TestInferAsksForTheZoneOfLocalTimesInJSON(t *testing.T) {
	spec := format.Spec{Name: "jsonl", Style: format.Style{TimeFormat: "%d/%m/%Y"}}
	questions := format.Infer(spec, [][]byte{[]byte(`{"t":"31/01/2024 10:00"}` + "\n")}).Questions
	require.Len(t, questions, 1)
	require.Equal(t, "time_zone", questions[0].Setting)
	require.Empty(t, format.Infer(spec, [][]byte{[]byte(`{"t":"2024-01-31 10:00"}` + "\n")}).Questions)
}
