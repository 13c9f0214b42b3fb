package cost

// The prices are those of S3 Standard in us-east-1, for a million requests.
const (
	millionGets = 40 * Dollar / 100
	millionPuts = 5 * Dollar // A copy, and each part of an upload, costs as much as a PUT.
)

// Gets returns the cost of so many reads from S3.
func Gets(requests int) Cost {
	return Cost{Requests: int64(requests), Dollars: Dollars(requests) * (millionGets / 1_000_000)}
}

// Puts returns the cost of so many writes and copies in S3.
func Puts(requests int) Cost {
	return Cost{Requests: int64(requests), Dollars: Dollars(requests) * (millionPuts / 1_000_000)}
}
