# One version of the calibrated model, and how its forerunners did on data that they had not seen.

string run_id
uint32 model_version
float64 last_sample       # s, the last that went into `values`.
string[] names            # The free parameters.
float64[] values          # SI units.
string[] channels         # The signals that the model predicts.
float64[] rmse            # In each channel's unit, over about the latest 2 s. NaN until there is a score.
float64 prediction_error  # Their root mean square, in multiples of the stated noise. Infinite until there is a score.
