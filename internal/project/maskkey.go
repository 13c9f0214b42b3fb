package project

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/config/awsconfig"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/privacy"
)

// maskKey returns a function that fetches the dataset's key when it is first needed, and then keeps it.
func maskKey(settings *config.Dataset) func(context.Context) (privacy.Key, error) {
	var mu sync.Mutex
	var kept privacy.Key
	return func(ctx context.Context) (privacy.Key, error) {
		mu.Lock()
		defer mu.Unlock()
		if kept != nil {
			return kept, nil
		}
		key, err := fetchKey(ctx, settings)
		switch {
		case err != nil:
			return nil, err
		case len(key) == 0:
			return nil, fault.New(fault.Usage, "the mask key of %s is missing: set %s wherever daybook or its worker runs",
				settings.Name, strings.TrimPrefix(settings.MaskKey, config.EnvPrefix))
		case len(key) < privacy.MinKeyBytes:
			return nil, fault.New(fault.Usage, "the key at %s has under %d bytes, so it could be guessed: make one with `openssl rand -hex 32`",
				settings.MaskKey, privacy.MinKeyBytes)
		}
		kept = key
		return key, nil
	}
}

// fetchKey drops the space around a key of text, such as the line end of the file that it came from.
func fetchKey(ctx context.Context, settings *config.Dataset) (privacy.Key, error) {
	if name, ok := strings.CutPrefix(settings.MaskKey, config.EnvPrefix); ok {
		return bytes.TrimSpace([]byte(os.Getenv(name))), nil
	}
	secret, err := arn.Parse(settings.MaskKey)
	if err != nil { // The config has checked any that it has.
		return nil, fault.New(fault.Failed, "the day was hashed, and %s has no mask_key now: put it back, "+
			"or rebuild the day with `daybook run --replace`", settings.Name)
	}
	session, err := awsconfig.Load(ctx, settings.AWS)
	if err != nil {
		return nil, err
	}
	client := secretsmanager.NewFromConfig(session, func(o *secretsmanager.Options) { o.Region = secret.Region })
	out, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &settings.MaskKey})
	switch {
	case err != nil && fault.Classify(err).Retryable() && !fault.HasCode(err, "ResourceNotFoundException"):
		return nil, fmt.Errorf("reading the mask key %s: %w", settings.MaskKey, err)
	case err != nil:
		return nil, fault.New(fault.Usage, "reading the mask key %s: %w; check the ARN, and allow the role secretsmanager:GetSecretValue on it",
			settings.MaskKey, err)
	case out.SecretString == nil:
		return out.SecretBinary, nil
	}
	return bytes.TrimSpace([]byte(aws.ToString(out.SecretString))), nil
}
