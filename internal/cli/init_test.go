package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
)

// initFolder makes the current folder a new one that holds the files.
func initFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("DAYBOOK_CONFIG", "")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

// initSays runs init, and returns its output and the config after it.
func initSays(t *testing.T, status int, flags string) (output, file string) {
	t.Helper()
	var out strings.Builder
	require.Equal(t, status, Main(strings.Fields("init "+flags), nil, &out, &out), "%s: %s", flags, &out)
	text, _ := os.ReadFile(config.FileName)
	return out.String(), string(text)
}

func TestInitAddsToAConfig(t *testing.T) {
	const (
		line = `{"time":"2024-01-02T10:00:00Z","n":1}` + "\n"
		mine = "# Mine.\nwarehouse: ./tables\ndatasets:\n  logs: # the first\n    source: ./all/a\n    region: eu-west-1\n    format: waf\n"
	)
	initFolder(t, map[string]string{
		config.FileName: mine, "all/a/x/2024-01-02.jsonl": line, "all/b/2024-01-02.jsonl": line,
	})
	for flags, want := range map[string]string{
		"--source all/a/":                    "the dataset logs in daybook.yaml already reads",
		"--source all/a/x":                   "already reads",
		"--source all":                       "already reads",
		"--source all/b --name LOGS":         "has a dataset logs already",
		"--source all/b --engine athena":     "has the engine local, and --engine asks for athena",
		"--source all/b --warehouse other":   "--warehouse asks for",
		"--source all/b --warehouse s3://t0": "--warehouse asks for s3://t0",
	} {
		output, file := initSays(t, exitUsage, flags)
		require.Contains(t, output, want, flags)
		require.Equal(t, mine, file)
	}
	output, file := initSays(t, exitDone, "--source all/b --engine LOCAL --warehouse tables/")
	require.Contains(t, output, "Added to daybook.yaml: the table logs_2, on the local engine")
	require.True(t, strings.HasPrefix(file, mine+"  logs_2:"), file)
	cfg, err := config.Load(config.FileName)
	require.NoError(t, err)
	require.Len(t, cfg.Datasets["logs_2"].Columns, 2)
	require.Equal(t, "eu-west-1", cfg.Datasets["logs_2"].AWS.Region)

	_, file = initSays(t, exitDone, "--source all/b --force")
	require.NotContains(t, file, "Mine")
	require.NotContains(t, file, "logs_2")
}

func TestInitLeavesABrokenConfig(t *testing.T) {
	const broken = "datasets:\n  a: [\n"
	initFolder(t, map[string]string{config.FileName: broken, "raw/2024-01-02.jsonl": `{"n":1}`})
	output, file := initSays(t, exitUsage, "")
	require.Contains(t, output, "daybook.yaml:2")
	require.Equal(t, broken, file)
}

func TestInitAddsOnlyTheKindsThatAreNew(t *testing.T) {
	const account = "bucket/AWSLogs/111111111111/"
	initFolder(t, map[string]string{
		account + "CloudTrail/us-east-1/2024/01/02/a.json": `{"Records":[{"eventTime":"2024-01-02T10:00:00Z","eventSource":"s3.amazonaws.com"}]}`,
		account + "CloudFront/E1.2024-01-02-10.a":          "#Fields: date time x-edge-location\n2024-01-02\t10:00:00\tFRA2\n",
		account + "Config/a.json":                          "{}",
		"bucket/2nd Shop!/2024/01/02/a.jsonl":              `{"n":1}`,
	})
	output, _ := initSays(t, exitUsage, "--source bucket --name one")
	require.Contains(t, output, "logs for 3 datasets")
	_, first := initSays(t, exitDone, "--source bucket --format cloudtrail --name trail")
	output, second := initSays(t, exitDone, "--source bucket")
	t.Log(output, second)
	require.Contains(t, output, "the tables cloudfront and nd_shop")
	require.Contains(t, output, "AWSLogs/111111111111/CloudTrail/ is already read by the dataset trail")
	require.Contains(t, output, "AWSLogs/111111111111/Config/ has no preset")
	require.NotContains(t, output, "unmatched")
	require.True(t, strings.HasPrefix(second, first))
	output, third := initSays(t, exitUsage, "--source bucket/AWSLogs")
	require.Contains(t, output, "holds no logs to add")
	require.Equal(t, second, third)
}
