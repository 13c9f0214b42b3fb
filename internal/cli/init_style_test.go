package cli

import (
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source/format"
)

func TestInitGuessesNoOrderOfDates(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("raw", 0o755))
	require.NoError(t, os.WriteFile("raw/export.csv", []byte("Zeit;Menge\n;kg\n01.02.2024 10:00;1.234\n02.02.2024 10:00;n/a\n02.02.2024 11:00;1\nSumme;1.235\n"), 0o644))
	var out strings.Builder
	require.Equal(t, exitUsage, Main([]string{"init"}, nil, &out, &out))
	for _, want := range []string{"--time-format '%d.%m.%Y' (1 February 2024)", "--time-format '%m.%d.%Y' (2 January 2024)", "--time-zone", "--decimal ','"} {
		require.Contains(t, out.String(), want)
	}
	require.NoFileExists(t, config.FileName)

	require.Zero(t, Main(strings.Fields("init --time-format %d.%m.%Y --time-zone Europe/Berlin --decimal ,"), nil, &out, &out), out.String())
	require.Contains(t, out.String(), "2024-02-01 09:00:00.000")
	cfg, err := config.Load(config.FileName)
	require.NoError(t, err)
	require.Equal(t, format.Style{
		TimeFormat: "%d.%m.%Y", TimeZone: "Europe/Berlin", Decimal: ",", NullValues: []string{"n/a"}, SkipLines: []string{";kg"}, TotalRows: []string{"Summe"},
	}, cfg.Datasets["logs"].Style.Spec())
	cfg.Engine = config.Athena
	require.False(t, cfg.OnAthena(cfg.Datasets["logs"]), "no query reads a style")
}

func TestAQuestionHasNoDefaultAnswer(t *testing.T) {
	q := format.Question{Setting: "time_format", Choices: []format.Choice{{Value: "%d/%m/%Y"}, {Value: "%m/%d/%Y"}}}
	for typed, want := range map[string]string{"2\n": "%m/%d/%Y", "\n3\nyes\n%Y/%d/%m\n": "%Y/%d/%m", "\n": "", "1": ""} {
		a := &app{console: newConsole(io.Discard, io.Discard), stdin: iotest.OneByteReader(strings.NewReader(typed))}
		style, err := a.askAbout(t.Context(), q, format.Style{})
		require.Equal(t, want, style.TimeFormat)
		require.Equal(t, want == "", err != nil, "%q: %v", typed, err)
	}
}

func TestInitShowsEachWarningOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("raw", 0o755))
	text := "item;paid;amount\na;31.01.2024;1,5\nb;30.01.2024;2,25\nc;29.01.2024;3,5;more\nd;28.01.2024;4,5\n"
	require.NoError(t, os.WriteFile("raw/export.csv", []byte(text), 0o644))
	var out strings.Builder
	require.Zero(t, Main([]string{"init"}, nil, &out, &out), out.String())
	for _, want := range []string{"Check: Dates such as", "Check: Numbers such as", "Check: Only 3 of 4"} {
		require.Equal(t, 1, strings.Count(out.String(), want), "%s in:\n%s", want, out.String())
	}
}
