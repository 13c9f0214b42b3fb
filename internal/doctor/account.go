package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/athena"
	"github.com/aws/aws-sdk-go-v2/service/athena/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/engine/athena"
	"github.com/daybook/daybook/internal/fault"
)

const wantedEngine = "Athena engine version 3"

func (s *subject) checkCredentials(ctx context.Context) (string, error) {
	own := s.settings.AWS
	own.RoleARN = ""
	return s.signIn(ctx, own)
}

func (s *subject) checkRole(ctx context.Context) (string, error) {
	return s.signIn(ctx, s.settings.AWS)
}

func (s *subject) signIn(ctx context.Context, settings config.AWS) (_ string, err error) {
	if s.session, err = awsconfig.Load(ctx, settings); err != nil {
		return "", err
	}
	caller, err := sts.NewFromConfig(s.session).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", err
	}
	return aws.ToString(caller.Arn) + " in " + s.session.Region, nil
}

// checkWorkgroup fails only if Athena is the engine, since the local one loads without it.
func (s *subject) checkWorkgroup(ctx context.Context) (string, error) {
	detail, err := s.readWorkgroup(ctx)
	switch {
	case s.onAthena():
		return detail, err
	case err != nil:
		return "", inapplicable("loading works without it, but `sql` and edits need Athena: " + err.Error())
	}
	return detail + "; only `sql` and edits use it", nil
}

func (s *subject) readWorkgroup(ctx context.Context) (string, error) {
	out, err := sdk.NewFromConfig(s.session).GetWorkGroup(ctx, &sdk.GetWorkGroupInput{WorkGroup: &s.settings.AWS.Workgroup})
	if err != nil {
		return "", fmt.Errorf("reading workgroup %s: %w", s.settings.AWS.Workgroup, err)
	}
	detail, err := judgeWorkgroup(out.WorkGroup, s.settings.AWS.Workgroup)
	if err != nil {
		return "", err
	}
	return detail, withOwnFix(athena.NewClient(s.session, s.project.Config.Database, s.settings.AWS).CheckWorkgroup(ctx))
}

// withOwnFix divides a refusal that daybook worded as "cause: fix".
func withOwnFix(err error) error {
	if _, worded := errors.AsType[*fault.Error](err); !worded {
		return err
	}
	if cause, fix, found := strings.Cut(err.Error(), ": "); found {
		return fixBy(fix, "%s", cause)
	}
	return err
}

// judgeWorkgroup finds what a run would learn only from a query. The engine's own check covers the rest.
func judgeWorkgroup(group *types.WorkGroup, name string) (string, error) {
	if group.State != types.WorkGroupStateEnabled {
		return "", fixBy("enable it in Athena, or set workgroup to another", "workgroup %s is disabled", name)
	}
	rules := orZero(group.Configuration)
	if version := aws.ToString(orZero(rules.EngineVersion).EffectiveEngineVersion); !strings.EqualFold(version, wantedEngine) {
		return "", fixBy("set workgroup to one on "+wantedEngine, "workgroup %s runs %q", name, version)
	}
	detail := name + " is enabled, on engine version 3"
	if orZero(rules.ManagedQueryResultsConfiguration).Enabled {
		return detail + "; Athena manages its results", nil
	}
	if !aws.ToBool(rules.EnforceWorkGroupConfiguration) {
		return detail, nil
	}
	results := orZero(rules.ResultConfiguration)
	encryption := orZero(results.EncryptionConfiguration)
	if aws.ToString(results.OutputLocation) == "" {
		return "", fixBy("give the workgroup a query result location, or stop it overriding client-side settings",
			"workgroup %s enforces its own settings, and has no result location", name)
	}
	detail += "; it enforces results in " + *results.OutputLocation
	if encryption.EncryptionOption != "" {
		detail += " and " + string(encryption.EncryptionOption)
	}
	return detail, nil
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
