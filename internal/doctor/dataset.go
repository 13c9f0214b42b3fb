package doctor

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/project"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/store"
)

// anyDay stands in where a check needs a day and no particular one.
const anyDay calendar.Day = "2024-01-01"

// subject is the dataset being checked.
type subject struct {
	project  *project.Project
	settings *config.Dataset
	session  aws.Config  // Set by the checks of the credentials and the role.
	erasing  atomic.Bool // A request stands for it. A check that has run out of time may still set this.
}

// onAthena is known only after the check of the requests.
func (s *subject) onAthena() bool { return s.project.Config.OnAthena(s.settings) && !s.erasing.Load() }

func (s *subject) examine(ctx context.Context, r *round) {
	var noAWS, noRole, noAthena string
	inS3 := store.IsS3(s.settings.Warehouse)
	if !inS3 {
		noAthena = "the warehouse is a folder"
	}
	switch {
	case inS3:
	case s.settings.SourceProfile != "":
		noAWS = "only the source is in S3, and has its own profile"
	case !store.IsS3(s.settings.Source):
		noAWS = "nothing is in S3"
	}
	if noAWS != "" || s.settings.AWS.RoleARN == "" {
		noRole = "no role is assumed"
	}
	signedIn := []string{"credentials", "role"}
	r.run(ctx,
		check{name: "credentials", skip: noAWS, do: s.checkCredentials,
			fix: "set a region and credentials that `aws sts get-caller-identity` accepts"},
		check{name: "role", skip: noRole, needs: []string{"credentials"}, do: s.checkRole,
			fix: "check role_arn, allow sts:AssumeRole on it, and name the caller in the role's trust policy"},
		check{name: "warehouse", needs: signedIn, do: s.checkWarehouse,
			fix: "set warehouse to a place where daybook may write, list, read and delete"},
	)
	r.run(ctx, s.privacyChecks()...)
	r.run(ctx,
		check{name: "workgroup", skip: noAthena, needs: signedIn, do: s.checkWorkgroup,
			fix: "set workgroup to one that exists in this region, and allow athena:GetWorkGroup on it"},
		check{name: "source", needs: signedIn, do: s.checkSource,
			fix: "point the dataset at its logs, where daybook may list and read them"},
		check{name: "tables", needs: signedIn, do: s.checkTables,
			fix: "make the config and the tables agree, and let daybook read them"},
	)
	if inS3 {
		(&trial{subject: s, name: scratchName()}).run(ctx, r)
	}
}

func (s *subject) checkTables(ctx context.Context) (string, error) {
	d, err := s.project.Dataset(ctx, s.settings.Name)
	if err != nil {
		return "", err
	}
	if tables := s.settings.Tables; s.settings.OwnTables() {
		_, err := d.Engine.Explain(ctx, engine.Insert{Batch: engine.Batch{Day: anyDay, Objects: make([]source.Object, 1)}})
		return fmt.Sprintf("the columns of %s fit %s", tables.From, tables.To), err
	}
	found, err := d.Inspect(ctx)
	switch name := s.project.Config.Database + "." + s.settings.Name; {
	case !found.Exists:
		return name + " does not exist yet: the first run creates it", err
	case len(found.Adds) > 0:
		return name + " lacks " + strings.Join(schema.NamesOf(found.Adds), ", ") + ", which the next run adds", err
	default:
		return name + " agrees with the config", err
	}
}
