// Package awsconfig turns a dataset's AWS settings into the SDK's config.
package awsconfig

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/fault"
)

// Load follows the SDK's default chain, then applies the profile, the region, the role and requester_pays.
func Load(ctx context.Context, settings config.AWS) (aws.Config, error) {
	session, err := sdkconfig.LoadDefaultConfig(ctx,
		sdkconfig.WithSharedConfigProfile(settings.Profile),
		sdkconfig.WithRegion(settings.Region),
		sdkconfig.WithRetryer(newRetryer),
		sdkconfig.WithHTTPClient(newHTTPClient()),
		sdkconfig.WithCredentialsCacheOptions(refreshEarly),
	)
	if _, missing := errors.AsType[sdkconfig.SharedConfigProfileNotExistError](err); missing && settings.Profile != "" {
		return aws.Config{}, fault.New(fault.Usage, "the AWS configuration has no profile %q: "+
			"add it to ~/.aws/config or the file in AWS_CONFIG_FILE, or correct source_profile", settings.Profile)
	}
	if err == nil && settings.Profile != "" {
		err = preferProfile(ctx, &session)
	}
	if err != nil {
		return aws.Config{}, fault.New(fault.Usage, "reading the AWS configuration: %w", err)
	}
	if session.Region == "" {
		return aws.Config{}, fault.New(fault.Usage, "no AWS region is set: set AWS_REGION, or region in daybook.yaml")
	}
	if settings.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(session), settings.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = "daybook"
			o.Duration = time.Hour
		})
		session.Credentials = aws.NewCredentialsCache(role, refreshEarly)
	}
	if aws.ToBool(settings.RequesterPays) {
		session.APIOptions = append(session.APIOptions, acceptCharges)
	}
	return session, nil
}

// preferProfile puts the profile's region and S3 endpoint before the environment's, which are the warehouse's.
// The SDK gives a named profile that precedence only for its credentials.
func preferProfile(ctx context.Context, session *aws.Config) error {
	for _, source := range session.ConfigSources {
		profile, ok := source.(sdkconfig.SharedConfig)
		if !ok {
			continue
		}
		session.Region = cmp.Or(profile.Region, session.Region)
		endpoint, _, err := profile.GetServiceBaseEndpoint(ctx, s3.ServiceID)
		if endpoint = cmp.Or(endpoint, profile.BaseEndpoint); endpoint != "" {
			session.BaseEndpoint = &endpoint
			session.ConfigSources = []any{profile} // Each client looks through these for an endpoint of its own.
		}
		return err
	}
	return nil
}

// acceptCharges sets the Requester Pays header on every call to S3. The SDK has only a field in each operation's input.
func acceptCharges(stack *middleware.Stack) error {
	return stack.Build.Add(middleware.BuildMiddlewareFunc("RequesterPays", func(
		ctx context.Context, in middleware.BuildInput, next middleware.BuildHandler,
	) (middleware.BuildOutput, middleware.Metadata, error) {
		if request, ok := in.Request.(*smithyhttp.Request); ok && middleware.GetServiceID(ctx) == s3.ServiceID {
			request.Header.Set("X-Amz-Request-Payer", "requester")
		}
		return next.HandleBuild(ctx, in)
	}), middleware.After)
}

func refreshEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }

// newRetryer rides out a blip within one call. Longer trouble is for Temporal's retries.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxBackoff = time.Second
		// An empty retry quota would replace the service's error, which says how long to wait.
		o.RateLimiter = ratelimit.None
	})
}

// newHTTPClient gives up on a silent server, which heartbeats would otherwise hide for a day.
func newHTTPClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout = time.Minute
		t.MaxIdleConnsPerHost = 32
	})
}
