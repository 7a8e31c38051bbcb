package sources

import (
	"context"
	"encoding/json"
)

// Recall decodes a fact over start, which is what it returns if the fact was never stored.
func Recall[Fact any](memory Memory, key string, start Fact) Fact {
	_ = json.Unmarshal(memory.Recall(key), &start)
	return start
}

// Remember stores a fact that Recall can read.
func Remember[Fact any](ctx context.Context, memory Memory, key string, fact Fact) error {
	encoded, err := json.Marshal(fact)
	if err != nil {
		return err
	}
	return memory.Remember(ctx, key, encoded)
}
