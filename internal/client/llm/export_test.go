package llm

import "time"

// Impatient shortens the waits between c's retries.
func Impatient(c Client) Client {
	c.(*client).firstWait = time.Millisecond
	return c
}
