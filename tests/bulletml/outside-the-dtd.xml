<!-- What BulletML's DTD forbids, and libbulletml runs all the same. -->
<?xml version="1.0" ?>
<bulletml type="sideways">
  <wait>7</wait>
  <action label="top">
    <!---- A bullet needs no fire, and takes after the last shot. ---->
    <bullet/>
    <fire><direction type="absolute">20</direction><speed>2</speed><speed>9</speed><bullet/></fire>
    <changeDirection><direction type="absolute">100</direction><term>1</term><term>9</term></changeDirection>
    <changeSpeed><speed type="aim">0.25</speed><term>2</term><vanish/></changeSpeed>
    <wait>3</wait>
    <bulletRef label="plain"><speed>5</speed></bulletRef>
    <fire><direction type="sequence">30</direction><speed type="sequence">1</speed><bullet/></fire>
    <bullet><speed>1.5.5</speed></bullet>

    <!-- A repeat and a fire run on from their first action or bullet. -->
    <repeat>
      <vanish/>
      <actionRef label="one"/>
      <times>3</times>
      <times>9</times>
      <action><wait>1</wait></action>
      <actionRef label="one"><param>7</param></actionRef>
      <actionRef label="one"/>
      <wait>2</wait>
    </repeat>
    <fire>
      <speed>3</speed>
      <bulletRef label="plain"/>
      <bullet><direction>15</direction></bullet>
      <wait>4</wait>
      <bulletRef label="waits"/>
    </fire>
    <actionRef label="one"/>
    0 <vanish/> <nonsense/>
  </action>
  <action label="top2"><wait>1</wait><actionRef label="one"/></action>
  <action label="one"><fire><direction>$1*5</direction><speed>1+$0</speed><bullet/></fire></action>
  <bullet label="plain"><wait>1</wait><fire><bullet/></fire></bullet>
  <bullet label="waits">
    <action><repeat><times>2</times><action/><bullet/><wait>2</wait></repeat></action>
    <action><fire><bullet/><wait>3</wait></fire></action>
    <action><actionRef label="one"/><vanish>1</vanish></action>
  </bullet>
  <action label="unused"><fireRef label="missing"/><repeat/></action>
</bulletml>
</bulletml>
