package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/keys"
	"github.com/daybook/daybook/internal/store"
)

// toolFolders never hold logs, whatever the names in them look like.
var toolFolders = []string{"_daybook", ".daybook", ".git", ".rsync-partial", ".~tmp~"}

// notLogs are what systems and AWS's delivery checks leave beside the logs of any format.
var notLogs = []string{
	"Thumbs.db", "desktop.ini", ".DS_Store", "_SUCCESS",
	"ELBAccessLogTestFile", "ELBConnectionLogTestFile", "ELBHealthCheckLogTestFile", "aws-programmatic-access-test-object",
	"aws-logs-write-test", "ConfigWritabilityCheckFile", "AMAZON_SES_SETUP_NOTIFICATION", "amazon-bedrock-logs-permission-check",
}

// notEvents name the folders and files in which a trail delivers other things than events.
var notEvents = []string{"CloudTrail-Digest", "CloudTrail-Insight", "CloudTrail-Aggregated"}

// scratchName matches what tools leave beside a log under a name made from the log's own:
// AppleDouble files, editors' locks and swap files, Hadoop's checksums and rsync's unfinished copies.
var scratchName = regexp.MustCompile(`^\.(?:_|#|~lock\.|.*\.(?:sw[a-x]|kate-swp|crc|[A-Za-z0-9]{6})$)`)

// filter says which keys are not a dataset's logs.
type filter struct {
	format    string // "" while it is being detected.
	include   keys.Include
	exclude   keys.Exclude
	notEvents []string // Those that are left out.
	warehouse string   // Its key with a trailing slash, or "" if it lies outside the source.
	config    string   // Likewise, without the slash.
}

func newFilter(root string, ds *config.Dataset) (filter, error) {
	f := filter{include: keys.NewInclude(ds.Include), exclude: keys.NewExclude(ds.Exclude), format: ds.Format}
	if f.mayBe("cloudtrail") {
		// A source inside such a folder asks for its files. Digests hold no records at all.
		folders := strings.Split(root, "/")
		f.notEvents = slices.DeleteFunc(slices.Clone(notEvents), func(kind string) bool { return kind != notEvents[0] && slices.Contains(folders, kind) })
	}
	for _, pattern := range ds.Exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return f, fault.New(fault.Usage, `the exclude pattern %q is malformed: close each [, or write \[ for a plain one`, pattern)
		}
	}
	if key, ok := store.Within(root, ds.Warehouse); ok {
		if key == "" {
			return f, fault.New(fault.Usage, "the source %s is also the warehouse: give the warehouse a folder of its own", root)
		}
		f.warehouse = key + "/"
	}
	f.config, _ = store.Within(root, ds.ConfigPath)
	return f, nil
}

// ScopeOf returns where a dataset's logs can be.
func ScopeOf(ds *config.Dataset) keys.Scope {
	return keys.Scope{Source: ds.Source, Layout: ds.Layout, Include: ds.Include, Exclude: ds.Exclude}
}

// skip is the store.Skip for the folders that are left out whole.
func (f filter) skip(key string) string {
	if f.warehouse != "" && strings.HasPrefix(key, f.warehouse) {
		return f.warehouse
	}
	for end := 0; ; {
		name, _, isFolder := strings.Cut(key[end:], "/")
		if !isFolder {
			return ""
		}
		end += len(name) + 1
		if slices.Contains(toolFolders, name) || slices.Contains(f.notEvents, name) || !f.include.Enters(key[:end-1]) ||
			f.exclude.Matches(key[:end-1]) {
			return key[:end]
		}
	}
}

// ignores reports whether a key is left out without a word.
func (f filter) ignores(key string) bool {
	name := path.Base(key)
	return f.skip(key) != "" || !f.include.Takes(key) || f.exclude.Matches(key) ||
		(f.config != "" && key == f.config) ||
		strings.HasSuffix(name, "$folder$") || f.isCompanion(name) ||
		slices.ContainsFunc(notLogs, func(other string) bool { return strings.EqualFold(name, other) }) ||
		(name[0] == '.' && scratchName.MatchString(name))
}

// isCompanion reports whether AWS writes such a file, in another format, beside the dataset's logs.
func (f filter) isCompanion(name string) bool {
	if strings.Contains(name, "_elasticloadbalancing_") {
		isConnections := strings.HasPrefix(name, "conn_log")
		if f.format == "alb_connection" {
			return !isConnections
		}
		return f.mayBe("alb") && (isConnections || strings.HasPrefix(name, "health_check_log"))
	}
	return slices.ContainsFunc(f.notEvents, func(kind string) bool { return strings.Contains(name, "_"+kind+"_") })
}

func (f filter) mayBe(format string) bool { return f.format == "" || f.format == format }

// hiddenPart returns key from its first name that starts with a dot or an underscore, or "".
func hiddenPart(key string) string {
	for key != "" && key[0] != '.' && key[0] != '_' {
		_, key, _ = strings.Cut(key, "/")
	}
	return key
}
