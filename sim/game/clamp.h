// Keeps a number within bounds.
#ifndef SIM_GAME_CLAMP_H
#define SIM_GAME_CLAMP_H

// A float passes through a double unchanged, so this serves both.
static inline double clamp(double number, double low, double high) {
    if (number < low) return low;
    return number > high ? high : number;
}

#endif
