// The values that Volley hands to a game. Each struct has the layout of its twin in the C headers,
// which say what every field means.
#nullable enable
#pragma warning disable CS0169, CS0649 // C fills these in.
using System;
using System.Runtime.InteropServices;

namespace Volley
{
    /// <summary>A call that Volley refused. The message is written for a person.</summary>
    public sealed class VolleyException : Exception
    {
        public VolleyException(string message) : base(message) { }
    }

    public enum Phase { Connecting, Waiting, Playing, Reconnecting, Over, Left, Failed }

    public enum Presence { Empty, Playing, Away }

    public enum Outcome { Running, Victory, Defeat, Abandoned }

    /// <summary>Each event comes once as predicted, and later as confirmed or withdrawn.</summary>
    public enum Certainty { Predicted, Confirmed, Withdrawn }

    public static class Seat
    {
        /// <summary>How many a game or a match has if it does not say.</summary>
        public const int Count = 2;

        public const int Max = 4, Spectator = -1, Any = -2;
    }

    /// <summary>One value for each seat. The status's <c>Seats</c> says how many the match has.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct PerSeat<T> where T : unmanaged
    {
        readonly T first, second, third, fourth;

        public T this[int seat] => seat switch
        {
            0 => first,
            1 => second,
            2 => third,
            3 => fourth,
            _ => throw new ArgumentOutOfRangeException(nameof(seat)),
        };
    }

    /// <summary>Each guest's seat, in the options' order. The status's <c>GuestCount</c> says how many.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct GuestSeats
    {
        readonly int first, second, third;

        public int this[int guest] => guest switch
        {
            0 => first,
            1 => second,
            2 => third,
            _ => throw new ArgumentOutOfRangeException(nameof(guest)),
        };
    }

    /// <summary>Something that happened once. Its type and id are the game's own.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct GameEvent
    {
        public readonly uint Type, Id;
        public readonly int Seat;
        public readonly float X, Y, Value;
    }

    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Result
    {
        public readonly Outcome Outcome;
        public readonly ulong TeamScore;
        public readonly PerSeat<ulong> Score;
    }

    /// <summary>A copy of a session's figures. Its texts are properties of the session.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Status
    {
        public readonly Phase Phase;
        public readonly int Seat;
        readonly byte paused;
        public readonly PerSeat<Presence> Presence;
        public readonly Result Result;
        internal readonly IntPtr message;
        public readonly uint Tick, ConfirmedTick;
        public readonly ulong ConfirmedHash;
        readonly byte desynced;
        public readonly PerSeat<float> CorrectionX, CorrectionY;
        public readonly float RoundTripMs, Loss;
        public readonly uint InputDelayTicks, RollbackTicks, Rollbacks, MaxRollback;
        public readonly uint StalledTicks, ReplacedInputs, Desyncs, Resyncs, Reconnects;
        public readonly ulong BytesUp, BytesDown;
        public readonly Result ConfirmedResult;
        public readonly ulong Instance, Seed;
        internal readonly IntPtr pack, settings;
        internal readonly PerSeat<IntPtr> players;
        internal readonly IntPtr refusal, server;
        public readonly int Seats, GuestCount;
        public readonly GuestSeats GuestSeats;
        public readonly uint PendingCommands;
        internal readonly IntPtr commandError;
        public readonly uint DownloadedBytes, DownloadBytes;

        public bool Paused => paused != 0;
        public bool Desynced => desynced != 0;

        /// <summary>Whether the session is over, has been left, or has failed.</summary>
        public bool HasEnded => Phase >= Phase.Over;
    }

    /// <summary>A copy of a replay's figures. Its texts are properties of the replay.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct ReplayStatus
    {
        public readonly uint Tick, TickCount;
        readonly byte paused;
        public readonly PerSeat<Presence> Presence;
        internal readonly PerSeat<IntPtr> players;
        internal readonly IntPtr match, pack, settings;
        public readonly ulong Instance, Seed, StartedUnixS;
        public readonly Result Result;
        readonly byte cutShort, damaged;
        internal readonly IntPtr message;
        public readonly int Seats;
        public readonly ulong Continues;

        public bool Paused => paused != 0;
        public bool CutShort => cutShort != 0;
        public bool Damaged => damaged != 0;
    }
}
