// Plays Gems from C#, with no window. An engine would call Update from its own loop, and draw.
// Usage: dotnet Sample.dll HOST:PORT MATCH [SECONDS]
using System;
using System.Runtime.InteropServices;
using Volley;

if (args.Length is < 2 or > 3)
{
    Console.Error.WriteLine("Usage: dotnet Sample.dll HOST:PORT MATCH [SECONDS]");
    return 2;
}

var options = new SessionOptions
{
    Match = args[1],
    Player = "C♯",
    Settings = args.Length > 2 ? $"{{\"seconds\": {args[2]}}}" : null,
};
try
{
    Rules rules = Rules.Load("gems");
    var view = rules.Function<Gems.ViewFunction>("gems_view");
    using Session session = Session.Connect(rules, args[0], options);
    session.Input += (game, seat, tick, input) => input[0] = Gems.TowardsFirstGem(view, game, seat);
    session.Event += (in GameEvent taken, uint tick, Certainty certainty) =>
    {
        if (certainty == Certainty.Confirmed) Console.WriteLine($"{session.PlayerName(taken.Seat)} took a gem");
    };

    while (!session.Status.HasEnded)
    {
        session.Update();
        session.Wait(timeoutMs: 16);
    }
    Status end = session.Status;
    if (end.Phase == Phase.Failed) throw new VolleyException(session.Message);
    Console.WriteLine($"{end.Result.TeamScore} gems; tick {end.ConfirmedTick}, hash {end.ConfirmedHash:x16}");
    return 0;
}
catch (VolleyException failure)
{
    Console.Error.WriteLine(failure.Message);
    return 1;
}

/// <summary>What gems.h declares.</summary>
static unsafe class Gems
{
    const int Left = 1, Right = 2, Up = 4, Down = 8, Count = 6;

    [StructLayout(LayoutKind.Sequential)]
    public struct Picture
    {
        public fixed float PlayerX[Seat.Count], PlayerY[Seat.Count], GemX[Count], GemY[Count];
        public fixed uint Score[Seat.Count];
        public uint TicksLeft;
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate Picture* ViewFunction(IntPtr game);

    public static byte TowardsFirstGem(ViewFunction view, IntPtr game, int seat)
    {
        Picture* picture = view(game);
        int across = picture->GemX[0] < picture->PlayerX[seat] ? Left : Right;
        int down = picture->GemY[0] < picture->PlayerY[seat] ? Up : Down;
        return (byte)(across | down);
    }
}
