# Reward, regret and best_rate, which every cell records.
{}
