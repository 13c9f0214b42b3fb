package athena

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/source/lines"
)

// namingOriginals puts the raw objects' URLs in place of their copies' in a query's error.
func (e *Engine) namingOriginals(err error) error {
	if err == nil {
		return nil
	}
	copies := regexp.MustCompile(regexp.QuoteMeta(e.db.Warehouse.URL(e.workspaceRoot())) + `\w+/\w+/o[\w=.-]*\.(?:gz|zst|raw)`)
	if !copies.MatchString(err.Error()) {
		return err
	}
	return fault.New(fault.Classify(err), "%s", copies.ReplaceAllStringFunc(err.Error(), func(url string) string {
		if key, ok := sqlgen.KeyOfCopy(path.Base(url)); ok {
			return e.source.URL(key)
		}
		return url
	}))
}

func (e *Engine) unreadable(o source.Object, why string) error {
	return fault.New(fault.Failed, "%s%q: %s, or use the local engine", fault.Unreadable, e.source.URL(o.Key), why)
}

// explainLongLine adds the cause to a failure that names an object with a line that is too long for Athena.
// The engine may say no more than that it failed to read the file.
func (e *Engine) explainLongLine(ctx context.Context, batch engine.Batch, failure error) error {
	if failure == nil || fault.Classify(failure) == fault.Throttled || strings.HasPrefix(failure.Error(), fault.Unreadable) {
		return failure
	}
	message := failure.Error()
	for _, o := range batch.Objects {
		if strings.Contains(message, e.source.URL(o.Key)) && e.hasLongLine(ctx, o) {
			return e.unreadable(o, "a line is longer than Athena's limit of 32 MB: write a record to each line")
		}
	}
	return failure
}

// hasLongLine is false for an object that cannot be read, of which Athena's own error says enough.
func (e *Engine) hasLongLine(ctx context.Context, o source.Object) bool {
	body, err := e.source.Store().Open(ctx, o.Key)
	if err != nil {
		return false
	}
	defer func() { _ = body.Close() }()
	reader, err := lines.NewReader(body, e.source.Format.Encoding)
	if err != nil {
		return false
	}
	defer reader.Close()
	reader.SetLimit(format.MaxJSONBytes)
	for {
		if line, err := reader.Next(); err != nil || len(line) >= sqlgen.MaxRowBytes {
			return err == nil
		}
	}
}
