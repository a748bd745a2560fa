// Checks of the C# binding. Usage: dotnet Checks.dll CHECK [ARGUMENT]
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Volley;

static class Checks
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    [DllImport("gems")] static extern IntPtr volley_game();
    [DllImport("volley-client")] static extern IntPtr volley_shooter_rules();

    static readonly Rules Gems = new Rules(volley_game());

    static void Main(string[] args) => typeof(Checks).GetMethod(args[0], Any).Invoke(null, args[1..]);

    delegate uint ValueFunction(IntPtr game);

    static void Isolation(string path)
    {
        Rules scripted = Rules.Load(path);
        File.WriteAllBytes(path, Array.Empty<byte>());
        using var session = Session.Offline(scripted, new SessionOptions());
        while (session.Status.Tick < 3)
        {
            session.Wait(timeoutMs: 16);
            session.Update();
        }
        Require(scripted.Function<ValueFunction>("scripted_value")(session.Game) == 7 * session.Status.Tick);
        Throws<EntryPointNotFoundException>(() => scripted.Function<ValueFunction>("absent"));
        Require(Throws<VolleyException>(() => Rules.Load("absent")).Message.Contains("libabsent.so"));
    }

    static void Require(bool holds, [CallerArgumentExpression("holds")] string what = "")
    {
        if (!holds) throw new Exception($"It is not so that {what}");
    }

    static T Throws<T>(Action action) where T : Exception
    {
        try { action(); }
        catch (T exception) { return exception; }
        throw new Exception($"No {typeof(T).Name} was thrown.");
    }

    static void RunTo(Session session, uint tick)
    {
        for (; session.Status.ConfirmedTick < tick; session.Wait(5))
        {
            Require(!session.Status.HasEnded);
            session.Update();
        }
    }

    // In managed memory, which is what C is given pointers to.
    static int SizeOf(Type type) =>
        (int)typeof(Unsafe).GetMethod("SizeOf").MakeGenericMethod(type).Invoke(null, null);

    static void Layouts()
    {
        var twins = new Dictionary<string, string>
        {
            ["Native+Error"] = "error", ["Native+Player"] = "player",
            ["Native+Rules"] = "rules", ["Native+Options"] = "session_options", ["GameEvent"] = "event",
            ["Value"] = "value", ["Result"] = "result", ["Status"] = "status", ["ReplayStatus"] = "replay_status",
            ["Phase"] = "phase", ["Presence"] = "presence", ["Outcome"] = "outcome", ["Certainty"] = "certainty",
        };
        Assembly binding = typeof(Session).Assembly;
        foreach (var (name, twin) in twins)
        {
            Type type = binding.GetType($"Volley.{name}", true);
            if (type.IsEnum)
            {
                foreach (object value in Enum.GetValues(type)) Console.WriteLine($"volley_{twin} {value} {(int)value}");
                continue;
            }
            Console.WriteLine($"volley_{twin} size {SizeOf(type)}");
            foreach (FieldInfo field in type.GetFields(Any))
                Console.WriteLine($"volley_{twin} {field.Name} {Marshal.OffsetOf(type, field.Name)} {SizeOf(field.FieldType)}");
        }
        Marshal.PrelinkAll(binding.GetType("Volley.Native"));

        // What IL2CPP asks of a callback.
        var callbacks = new[] { typeof(Session), typeof(Replay) }.SelectMany(type => type.GetFields(Any))
            .Where(field => field.FieldType.Name.EndsWith("Callback")).ToList();
        Require(callbacks.Count == 7);
        foreach (FieldInfo field in callbacks)
        {
            MethodInfo method = ((Delegate)field.GetValue(null)).Method;
            Require(method.IsStatic && method.GetCustomAttributes().Any(each => each.GetType().Name == "MonoPInvokeCallbackAttribute"));
        }
    }

    static void Errors()
    {
        var session = Session.Offline(Gems, new SessionOptions { Seed = 1, Settings = "{\"seconds\": 600}" }, withPartner: true);
        string failing = "";
        void Fail(string name)
        {
            if (failing == name) throw new FormatException(name);
        }
        session.Input += (game, seat, tick, input) => Fail("input");
        session.PartnerInput += (game, seat, tick, input) =>
        {
            Gems.PlayBot(game, seat, tick, input);
            Fail("partner");
        };
        session.Event += (in GameEvent happened, uint tick, Certainty certainty) => Fail("event");
        session.Stepped += (game, tick, left) => Fail("stepped");
        session.Confirmed += (tick, hash) => Fail("confirmed");
        foreach (string name in new[] { "input", "partner", "event", "stepped", "confirmed" })
        {
            failing = name;
            uint before = session.Status.ConfirmedTick;
            FormatException thrown = Throws<FormatException>(() => RunTo(session, uint.MaxValue));
            Require(thrown.Message == name && thrown.StackTrace.Contains("Fail"));
            Require(session.Status.ConfirmedTick > before);
        }
        failing = "";

        foreach (Action misuse in new Action[] { session.Update, session.Dispose, () => session.Pause(true) })
        {
            ConfirmedHandler handler = (tick, hash) => misuse();
            session.Confirmed += handler;
            Throws<InvalidOperationException>(() => RunTo(session, uint.MaxValue));
            session.Confirmed -= handler;
        }
        RunTo(session, session.Status.ConfirmedTick + 2);
        session.Dispose();
        session.Dispose();
        Throws<ObjectDisposedException>(session.Update);

        Require(Throws<VolleyException>(() => Session.Connect(Gems, "é", new SessionOptions { Match = "m" })).Message.Contains("'é'"));
        Require(Throws<VolleyException>(() => Session.Offline(Gems, new SessionOptions { Settings = "{\"minutes\": 1}" })).Message.Contains("minutes"));
    }

    static void Packs(string folder)
    {
        var options = new SessionOptions { Pack = folder, Seed = ulong.MaxValue, Player = "Zoë" };
        using Session session = Session.Offline(new Rules(volley_shooter_rules()), options);
        RunTo(session, 3);
        Require(session.Pack == Path.GetFileName(folder) && session.Status.Seed == ulong.MaxValue && session.PlayerName(0) == "Zoë");
        session.Pause(true);
        while (!session.Status.Paused) session.Update();
    }

    static void Scripts(string folder)
    {
        Rules lua = Rules.Load("lua");
        using Session session = Session.Offline(lua, new SessionOptions { Pack = folder });
        session.Input += (game, seat, tick, input) => new ScriptInput { Held = ScriptButtons.Down, AimX = -127 }.WriteTo(input);
        RunTo(session, 3);
        string text = new string('é', 4000), json = Script.Call(lua, session.Game, "echo", $"[\"{text}\"]");
        Require(json.Contains($"\"given\":\"{text}\"") && json.Contains("\"down\":true") && json.Contains("\"aim_x\":-1"));
        try
        {
            Script.Call(lua, session.Game, "fail");
            Require(false);
        }
        catch (VolleyException error)
        {
            Require(error.Message.StartsWith("main.lua:1: no"));
        }
    }

    static void Sandboxes(string path, string address)
    {
        Rules hazards = Rules.Load(path);
        void Tamper(IntPtr game)
        {
            var sandbox = new Sandbox(hazards, game);
            Span<uint> fields = stackalloc uint[2];
            uint at = sandbox.Call("hazards_tamper", sandbox.Address, 4_000_000_000).Address;
            sandbox.Write<uint>(at, stackalloc uint[] { 99 });
            sandbox.Read(at, fields);
            Require(fields[0] == 99 && fields[1] == 4_000_000_000);
        }
        using Session session = Session.Connect(hazards, address, new SessionOptions { Match = "m" });
        session.Printed += Console.WriteLine;
        session.Stepped += (game, tick, left) => Tamper(game);
        session.Input += (game, seat, tick, input) =>
        {
            Tamper(game);
            input[0] = (byte)tick;
        };
        for (; !session.Status.HasEnded; session.Wait(16))
        {
            session.Update();
            if (session.Game != IntPtr.Zero) Tamper(session.Game);
        }
        Require(session.Status.Rollbacks > 0);

        long allocated = GC.GetAllocatedBytesForCurrentThread();
        Tamper(session.Game);
        Require(GC.GetAllocatedBytesForCurrentThread() == allocated);

        Sandbox Look() => new Sandbox(hazards, session.Game);
        Require(Look().Call("hazards_multiply", 3, 0.5f).Real == 1.5);
        Require(Look().Call("hazards_negate", long.MaxValue).Integer == -long.MaxValue);
        Require(Throws<VolleyException>(() => Look().Call("nonesuch")).Message.Contains("nonesuch"));
        Require(Throws<VolleyException>(() => Look().Call("hazards_hang")).Message.Contains("loop_forever"));
        Throws<VolleyException>(() => Look().Read<byte>(uint.MaxValue, new byte[1]));
        Console.WriteLine($"{session.Status.ConfirmedHash:x16}");
    }

    static void RunToEnd(Session session)
    {
        for (; !session.Status.HasEnded; session.Wait(16)) session.Update();
    }

    static void Couches(string path, string address, string shipped, string cache)
    {
        Rules shop = Rules.Load(path);
        using Session absent = Session.Connect(shop, address, new SessionOptions { Match = "m", Intent = Intent.Join });
        RunToEnd(absent);
        Require(absent.Refusal == "no_match" && shop.Seats == 4 && Gems.Seats == 2);

        var options = new SessionOptions
        {
            Match = "m", Intent = Intent.Create, Seats = 4, MinPlayers = 4, Seat = 3, Settings = "{\"steps\": 300}",
            Guests = new[] { new Guest { Player = "Zoë", PlayerData = "{\"hero\": 1}" }, new Guest { Player = "Cy" } },
            Player = "Ada", PackFolder = shipped, CacheFolder = cache,
        };
        using Session session = Session.Connect(shop, address, options);
        Require(!session.Command("early") && session.CommandError == "the match is not being played");
        var sent = new ulong[Seat.Max];
        session.Input += (game, seat, tick, input) =>
        {
            Require(input.Length == 32);
            if (sent[seat] > 0) return;
            Require(!session.Command(new string('é', 513)) && session.CommandError.Contains("1,024"));
            Require(!session.Command("x", seat: 2) && session.CommandError.Contains("seat"));
            Require(session.Command("épée") && session.Status.PendingCommands > 0);
            long allocated = GC.GetAllocatedBytesForCurrentThread();
            Require(session.Command("épée") && GC.GetAllocatedBytesForCurrentThread() == allocated);
            sent[seat] = 2;
        };
        session.PartnerInput += (game, seat, tick, input) =>
        {
            shop.PlayBot(game, seat, tick, input);
            Span<byte> command = stackalloc byte[Session.CommandMax];
            int size = sent[seat] > 0 ? 0 : shop.ChooseBotCommand(game, seat, tick, command);
            if (size > 0 && session.Command(command[..size], seat)) sent[seat]++;
        };
        RunToEnd(session);

        Status end = session.Status;
        Require(end.Seats == 4 && end.GuestCount == 2 && end.GuestSeats[0] == 0 && end.GuestSeats[1] == 1);
        Require(session.PlayerName(0) == "Zoë" && session.PlayerName(3) == "Ada" && end.PendingCommands == 0);
        Require(end.Result.Score[0] == 1 && end.Result.Score[1] == 1 && end.Result.Score[3] == 2);
        Require(end.DownloadBytes == 200_000 && end.DownloadedBytes == 200_000);
        Require(Throws<VolleyException>(() => session.Save()).Message.Contains("offline"));
        Console.WriteLine($"{end.ConfirmedHash:x16}");
    }

    static void Saves(string path, string replayPath, string pack)
    {
        Rules shop = Rules.Load(path);
        using var replay = new Replay(shop, File.ReadAllBytes(replayPath));
        Require(replay.Status.Seats == 4 && replay.Status.Continues == 0 && replay.PlayerName(3) == "Ada");
        replay.Seek(260);
        using Session first = Session.Offline(shop, new SessionOptions { Save = replay.Save(), Pack = pack });
        RunTo(first, 3);
        using Session second = Session.Offline(shop, new SessionOptions { Save = first.Save(), Pack = pack });
        RunToEnd(second);
        Require(second.Status.Seats == 4 && second.Status.Result.TeamScore == 300);
        Require(260 + first.Status.Tick + second.Status.Tick == 300);
        Throws<VolleyException>(() => Session.Offline(shop, new SessionOptions { Save = Array.Empty<byte>() }));
    }

    static void Frames(string address)
    {
        using Session session = Session.Connect(Gems, address, new SessionOptions { Match = "frames", Player = "Zoë" });
        int events = 0, steps = 0;
        session.Input += (game, seat, tick, input) => Gems.PlayBot(game, seat, tick, input);
        session.Event += (in GameEvent happened, uint tick, Certainty certainty) => events++;
        session.Stepped += (game, tick, left) => steps++;

        // Returns the bytes that frames allocate until the next gem has been predicted and confirmed.
        long PlayToNextGem()
        {
            long allocated = 0;
            for (int wanted = events + 2; events < wanted;)
            {
                GC.Collect();
                long before = GC.GetAllocatedBytesForCurrentThread();
                session.Update();
                session.Wait(16);
                Require(!session.Status.HasEnded && session.Fraction <= 1 && session.Message == "");
                Require(session.PlayerName(0) is "Zoë" or "" && session.Traffic.StrayDatagrams < 100);
                allocated += GC.GetAllocatedBytesForCurrentThread() - before;
            }
            return allocated;
        }
        Require(PlayToNextGem() > 0); // The name, once.

        // A reconnection may change a text again. If every frame allocated, the match would end first.
        while (PlayToNextGem() > 0) { }
        Require(steps > 0 && session.PlayerName(0) == "Zoë");
        Require(session.CopyTicket().Any(each => each != 0));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference PlayAndForget(string addresses)
    {
        Session session = Session.Connect(Gems, addresses.Split(' '), new SessionOptions { Match = "forgotten" });
        session.Event += (in GameEvent happened, uint tick, Certainty certainty) => GC.KeepAlive(session);
        RunTo(session, 10);
        return new WeakReference(session);
    }

    static void Forget(string address)
    {
        WeakReference session = PlayAndForget(address);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Require(!session.IsAlive);
    }

    static void Replays(string path)
    {
        Throws<VolleyException>(() => new Replay(Gems, new byte[3]));
        using var replay = new Replay(Gems, File.ReadAllBytes(path));
        ulong taken = 0;
        replay.Event += (in GameEvent happened) => taken++;
        while (replay.Step()) Require(replay.Game != IntPtr.Zero);
        Require(taken == replay.Status.Result.TeamScore);
        Console.WriteLine($"{replay.Match} {replay.PlayerName(0)} {replay.Settings} {taken}");

        Throws<VolleyException>(() => replay.Seek(uint.MaxValue));
        replay.Seek(0);
        replay.Event += (in GameEvent happened) => throw new FormatException();
        Throws<FormatException>(() => { while (replay.Step()) { } });
    }
}
