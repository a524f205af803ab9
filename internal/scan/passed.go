package scan

import "context"

// PassedOver reports which of the ranges are Parquet files in which no row can be wanted.
func (s *Scan) PassedOver(ctx context.Context, ranges []Range) ([]bool, error) {
	stored, err := s.planStored(ctx, ranges, 0)
	passed := make([]bool, len(ranges))
	if stored == nil || err != nil {
		return passed, err
	}
	for i, r := range ranges {
		passed[i] = s.input.plan.Files[r.File].Stored != nil && len(stored.splits[i]) == 0
	}
	return passed, nil
}
