package doctor

import (
	"context"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table/gluedb"
)

const (
	fixRights  = "compare the role with deploy/iam/compact.json and doctor.json, and see docs/aws.md for KMS and Lake Formation"
	fixEngine  = "do not run daybook on this engine, which does not behave as the proof assumes, and report this output as a bug"
	fixCopy    = "set copy_raw: true on the dataset, so that Athena reads copies of the raw objects, and run doctor again"
	fixIceberg = "use no transactional table in this account, and report this output as a bug"
	fixSource  = "if the error names an object, do as it says; otherwise let the role read the source and use its KMS key, " +
		"and see docs/aws.md for Lake Formation"
)

// trial tries in the user's own account what daybook's tests can only observe on Trino and moto.
// Its tables and folders all start with one scratch name, and have the subject's AWS settings.
type trial struct {
	*subject
	name string

	account config.AWS      // The subject's, with a scratch folder for results.
	db      gluedb.Database // Its warehouse is a scratch folder.
	places  []store.Store   // Its folders, in the warehouse and among the query results. Nil until it may have made something.
	running *engine.Query   // An insert that has not been seen to end.

	raw   store.Store // The generated logs.
	lines generated   // Those that most checks read.
	plain *scratch    // Their plain table.
	// noFolders says why no day folder is read in place, or is "".
	noFolders string

	read    engine.ObjectCounts // What Athena counted in lines. Nil until it has.
	scanned map[string]int64    // The bytes that a query scanned, by how it picked its objects.
	prunes  bool

	newest *engine.Batch // The real source's newest day. Nil until it is listed.
	source *source.Source
}

func (t *trial) run(ctx context.Context, r *round) {
	if t.onAthena() {
		r.run(ctx, t.athenaChecks()...)
	} else {
		r.run(ctx, t.localChecks()...)
	}
	cleanup := check{name: "cleanup", queries: true, do: t.remove}
	if t.places == nil {
		if ctx.Err() != nil {
			return
		}
		cleanup.skip = "nothing was created"
	}
	r.run(context.WithoutCancel(ctx), cleanup)
}

func (t *trial) athenaChecks() []check {
	var noKey, noLogs string
	if t.settings.AWS.KMSKey == "" {
		noKey = "kms_key is not set"
	}
	if t.settings.OwnTables() {
		noLogs = "the source is a table"
	}
	return []check{
		// format and read put the user's logs in a table, so it must be known that no request stands.
		{name: "scratch", needs: []string{"credentials", "role", "workgroup", "warehouse", "requests"}, fix: fixRights, do: t.create},
		{name: "path", skip: noLogs, needs: []string{"scratch"}, queries: true, fix: fixRights, do: t.checkPath},
		{name: "copies", needs: []string{"scratch", "path"}, queries: true, fix: fixRights, do: t.checkCopies},
		{name: "checksums", needs: []string{"copies"}, do: t.checkChecksums},
		{name: "range", skip: noLogs, needs: []string{"checksums"}, queries: true, fix: fixCopy, do: t.checkRange},
		{name: "pruning", skip: noLogs, needs: []string{"range"}, do: t.checkPruning},
		{name: "insert", needs: []string{"checksums"}, queries: true, fix: fixRights, do: t.checkInsert},
		{name: "guard", needs: []string{"insert"}, queries: true, fix: fixRights, do: t.checkGuard},
		{name: "encryption", skip: noKey, needs: []string{"insert"}, fix: fixRights, do: t.checkEncryption},
		{name: "swap", needs: []string{"insert"}, queries: true, fix: fixRights, do: t.checkSwap},
		{name: "iceberg", needs: []string{"insert"}, queries: true, fix: fixRights, do: t.checkIceberg},
		{name: "format", skip: noLogs, needs: []string{"source", "insert"}, queries: true, fix: fixSource, do: t.checkFormat},
		{name: "read", skip: noLogs, needs: []string{"source", "checksums"}, queries: true, fix: fixSource, do: t.checkRead},
	}
}
