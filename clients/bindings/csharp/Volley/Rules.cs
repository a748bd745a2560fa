#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Volley
{
    /// <summary>A game's rules, which are a C library of its own.</summary>
    /// <example><code>
    /// [DllImport("gems")] static extern IntPtr volley_game();
    /// var rules = new Rules(volley_game());
    /// </code></example>
    public sealed unsafe class Rules
    {
        readonly Native.BotFunction? bot;

        /// <param name="table">A <c>const volley_rules *</c> that stays valid.</param>
        public Rules(IntPtr table)
        {
            if (table == IntPtr.Zero) throw new ArgumentNullException(nameof(table));
            var fields = (Native.Rules*)table;
            Table = table;
            Name = Marshal.PtrToStringUTF8(fields->Name);
            InputSize = (int)fields->InputSize;
            if (fields->Bot != IntPtr.Zero) bot = Marshal.GetDelegateForFunctionPointer<Native.BotFunction>(fields->Bot);
        }

        internal IntPtr Table { get; }
        public string Name { get; }
        public int InputSize { get; }
        public bool HasBot => bot != null;

        /// <summary>Has the rules' bot choose an input. Call it from an <see cref="InputHandler"/>.</summary>
        public void PlayBot(IntPtr game, int seat, uint tick, Span<byte> input, ulong seed = 1)
        {
            if (bot == null) throw new InvalidOperationException($"{Name} has no bot.");
            if (game == IntPtr.Zero) throw new ArgumentNullException(nameof(game));
            if (seat < 0 || seat >= Seat.Count) throw new ArgumentOutOfRangeException(nameof(seat));
            if (input.Length < InputSize) throw new ArgumentException("The input is too short.", nameof(input));
            fixed (byte* bytes = input) bot(game, seat, seed, tick, bytes);
        }
    }
}
