package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
)

const defaultSource = "./raw"

type initFlags struct {
	dataset           config.Dataset
	engine, warehouse string
	force             bool
}

// wantedFormat returns what the flags ask for. Without --format or --pattern it has no name.
func (f *initFlags) wantedFormat() (format.Spec, error) {
	style := f.dataset.Style.Spec()
	if err := style.Check(); err != nil {
		return format.Spec{}, fault.New(fault.Usage, "%w", err)
	}
	spec, err := f.namedFormat()
	spec.Style = style
	return spec, err
}

func (f *initFlags) namedFormat() (format.Spec, error) {
	name, pattern := strings.ToLower(f.dataset.Format), f.dataset.Pattern
	switch {
	case name != "" && name != format.Combined && !slices.Contains(format.Names(), name):
		return format.Spec{}, fault.New(fault.Usage, "--format %q is not a format: use one of %s",
			name, strings.Join(format.Names(), ", "))
	case pattern == "" && name == "regex":
		return format.Spec{}, fault.New(fault.Usage,
			"--format regex needs --pattern, with a group such as (?P<status>\\d+) for each column")
	case pattern == "":
		return format.SpecOf(name), nil
	case name != "" && name != "regex":
		return format.Spec{}, fault.New(fault.Usage, "--pattern is for the regex format: leave out --format %s", name)
	}
	spec := format.Spec{Name: "regex", Pattern: pattern}
	if _, err := format.New(format.Infer(spec, nil).Spec); err != nil {
		return format.Spec{}, fault.New(fault.Usage, "--pattern: %w", err)
	}
	return spec, nil
}

func (f *initFlags) adopt(spec format.Spec) {
	ds := &f.dataset
	ds.Format, ds.Columns, ds.Pattern, ds.Separator = spec.Name, spec.Columns, spec.Pattern, spec.Separator
	ds.Style, ds.Envelope = config.StyleOf(spec.Style), spec.Envelope
	if spec.NoHeader {
		ds.Header = new(false)
	}
}

// locate fills in the source and the engine, and respells paths from the config file's folder.
func (f *initFlags) locate(configPath string) (err error) {
	if f.dataset.Source == "" {
		if !configpath.Exists(defaultSource) {
			return fault.New(fault.Usage, "there is no %s here: say where the logs are with --source FOLDER or --source s3://bucket/prefix",
				defaultSource)
		}
		f.dataset.Source = defaultSource
	}
	usual := config.Local
	if store.IsS3(f.warehouse) {
		usual = config.Athena
	}
	f.engine = cmp.Or(strings.ToLower(f.engine), usual)
	if f.dataset.Source, err = fromConfig(configPath, f.dataset.Source); err != nil {
		return err
	}
	f.warehouse, err = fromConfig(configPath, f.warehouse)
	return err
}

func fromConfig(configPath, place string) (string, error) {
	absolute := strings.Contains(place, "://") || strings.HasPrefix(place, "~/") || filepath.IsAbs(place)
	if place == "" || absolute || filepath.Dir(configPath) == "." {
		return place, nil
	}
	dir, dirErr := filepath.Abs(filepath.Dir(configPath))
	place, placeErr := filepath.Abs(place)
	if err := errors.Join(dirErr, placeErr); err != nil {
		return "", err
	}
	return filepath.Rel(dir, place)
}

// render returns the config file, and its dataset as a run will read it.
func (f *initFlags) render(path string) ([]byte, *config.Dataset, error) {
	dataset := f.dataset
	dataset.Name = cmp.Or(dataset.Name, defaultName(dataset.Format))
	text := config.Render(f.engine, f.warehouse, dataset)
	cfg, err := config.Parse(path, text)
	if err != nil {
		// Leave out the line number, since the file does not exist.
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return nil, nil, fault.New(fault.Usage, "%w", err)
	}
	return text, cfg.Datasets[cfg.Names()[0]], nil
}

func defaultName(formatName string) string {
	switch _, isPreset := format.Lookup(formatName); {
	case formatName == "s3access":
		return "access"
	case isPreset:
		return formatName
	}
	return "logs"
}
