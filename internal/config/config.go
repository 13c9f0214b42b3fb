// Package config reads and checks daybook.yaml.
package config

import (
	"time"

	"github.com/daybook/daybook/internal/cost"
)

// The engines.
const (
	Local  = "local"
	Athena = "athena"
)

// The strategies.
const (
	Insert  = "insert"
	Merge   = "merge"
	Replace = "replace"
)

// The ways to verify.
const (
	Checksums = "checksums"
	Counts    = "counts"
)

// Size is a number of bytes, written with a unit, as in 500MB.
type Size int64

// Config is a checked daybook.yaml, with defaults filled in and local paths made absolute.
type Config struct {
	Path      string              `yaml:"-"`          // The file it came from, absolute.
	Engine    string              `yaml:"engine"`     // Default local.
	Warehouse string              `yaml:"warehouse"`  // A folder (default ./warehouse) or s3://bucket/prefix, which Athena needs.
	Database  string              `yaml:"database"`   // Default daybook.
	TaskQueue string              `yaml:"task_queue"` // Default daybook.
	AWS       AWS                 `yaml:",inline"`
	Retry     Retry               `yaml:"retry"`
	MaskKey   string              `yaml:"mask_key"` // For the datasets that have none of their own.
	Datasets  map[string]*Dataset `yaml:"datasets"`
}

// AWS says where and as whom the work runs. A dataset inherits each setting that it leaves empty.
type AWS struct {
	Region         string       `yaml:"region"`          // Empty leaves it to the SDK's default chain.
	RoleARN        string       `yaml:"role_arn"`        // A role to assume. Empty uses the default credentials.
	KMSKey         string       `yaml:"kms_key"`         // Encrypts what daybook writes. Empty leaves it to the bucket.
	Workgroup      string       `yaml:"workgroup"`       // Default primary.
	Catalog        string       `yaml:"catalog"`         // Default awsdatacatalog.
	CatalogID      string       `yaml:"catalog_id"`      // The account of a Glue catalog that is not the caller's.
	PricePerTB     cost.Dollars `yaml:"price_per_tb"`    // Default 5.
	ResultLocation string       `yaml:"result_location"` // Default <warehouse>/_daybook/results/.
	RequesterPays  *bool        `yaml:"requester_pays"`  // Accepts the charges of Requester Pays buckets. Nil does not.
	Profile        string       `yaml:"-"`               // Of the SDK's shared config. Only SourceAWS sets it.
}

// Schedule says when a dataset's daily run starts, and what it covers.
type Schedule struct {
	Cron     string        `yaml:"cron"`      // In UTC. At most one of Cron, At and Delay is set.
	At       string        `yaml:"at"`        // A time of day in UTC, such as 03:30.
	Delay    time.Duration `yaml:"delay"`     // After midnight UTC.
	LookBack *int          `yaml:"look_back"` // Days before yesterday to check for late objects. Nil means 10.
	Expire   *Expiry       `yaml:"expire"`    // Nil leaves the raw objects alone.
	Every    time.Duration `yaml:"every"`     // The time between two ticks, which load today. 0 is no ticks.
}

// Expiry is a scheduled `daybook expire`.
type Expiry struct {
	OlderThan    string `yaml:"older_than"`    // In days, such as 30d.
	Delete       bool   `yaml:"delete"`        // Otherwise the objects are only tagged.
	Archive      bool   `yaml:"archive"`       // Pack them into the warehouse first.
	StorageClass string `yaml:"storage_class"` // Of the archive's files in S3.
}

// Retry sets the first wait after a fault. Each further wait doubles.
type Retry struct {
	Delay         time.Duration `yaml:"delay"`          // After an eviction or a passing error. Default 2s.
	ThrottleDelay time.Duration `yaml:"throttle_delay"` // After throttling. Default 30s.
}

// Dataset is one source of logs and the table made from it.
type Dataset struct {
	Name          string    `yaml:"-"`              // Also the table's name.
	Source        string    `yaml:"source"`         // A folder or s3://bucket/prefix.
	SourceProfile string    `yaml:"source_profile"` // The profile of the AWS shared config that reaches Source.
	Format        string    `yaml:"format"`
	Columns       Columns   `yaml:"columns"`
	Pattern       string    `yaml:"pattern"`        // Of format regex.
	Separator     string    `yaml:"separator"`      // Of format csv. Empty finds it in each header.
	Header        *bool     `yaml:"header"`         // Whether CSV files have one. Nil means that they do.
	Quote         string    `yaml:"quote"`          // What a quote means in CSV files. Empty is auto.
	Encoding      string    `yaml:"encoding"`       // Of text with no byte order mark. Empty is UTF-8.
	Envelope      string    `yaml:"envelope"`       // What the lines come wrapped in: cloudwatch_logs. Empty is nothing.
	Revision      int       `yaml:"revision"`       // Raised to accept a change in what the columns mean. 0 is 1.
	Layout        string    `yaml:"layout"`         // Where a day's objects lie. Empty finds dates anywhere in the path.
	Include       List      `yaml:"include"`        // Patterns of the only keys and folders to look at. Empty is all.
	Exclude       List      `yaml:"exclude"`        // Patterns of objects that are not logs.
	AllowUnparsed bool      `yaml:"allow_unparsed"` // Store a run's lines even when almost none parse.
	CopyRaw       bool      `yaml:"copy_raw"`       // Athena reads copies even of objects in day folders.
	Strategy      string    `yaml:"strategy"`       // Default insert.
	Verify        string    `yaml:"verify"`         // checksums or counts, which are the same check.
	PartitionBy   List      `yaml:"partition_by"`   // Keys after the day: the layout's folder names, and hour.
	BatchSize     Size      `yaml:"batch_size"`     // The most raw bytes in one batch. 0 leaves it to the engine.
	MaxScan       Size      `yaml:"max_scan"`       // The most that all runs of one day may scan. 0 is no limit.
	Schedule      *Schedule `yaml:"schedule"`       // Nil if it is run by hand.
	TimeColumn    string    `yaml:"time_column"`    // When each event happened. Empty is the format's own choice.
	Quiet         List      `yaml:"quiet"`          // Patterns of the streams that may stop.
	Keep          string    `yaml:"keep"`           // The age at which days leave the table, such as 400d. Empty is never.
	Transactional bool      `yaml:"transactional"`
	Style         Style     `yaml:",inline"`
	Privacy       `yaml:",inline"`
	Warehouse     string `yaml:"warehouse"` // In S3 only, for logs in another account or region. Default the config's.
	AWS           AWS    `yaml:",inline"`
	Tables        Tables `yaml:",inline"` // In place of Source and Format.
	ConfigPath    string `yaml:"-"`       // The file it came from, which is no log even if it lies in Source.
}

// SourceAWS returns the settings that reach the source. A profile stands in for the role.
func (ds *Dataset) SourceAWS() AWS {
	settings := ds.AWS
	if ds.SourceProfile != "" {
		settings.Profile, settings.RoleARN = ds.SourceProfile, ""
	}
	return settings
}
